"""What a frozen broker costs Kafka's own Java producers: python -m benchmarks.kafka.frozen

No code of ours or of aiokafka writes. A transaction whose end is on its way to the frozen broker
waits for the brokers' request.timeout.ms, long after the cluster has chosen new leaders.
"""

import argparse
import asyncio
import os
import signal
import subprocess
import time
from pathlib import Path

from benchmarks.kafka.faults import DEFAULT_TIMEOUTS
from stream_seg.service.kafka.topics import ensure_topic
from tests.harness.rig import running_broker

PARTITIONS, CALM_SECONDS, SECONDS = 9, 8, 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--request-timeout-ms", type=int, default=30_000, help="the brokers'")
    properties = f"{DEFAULT_TIMEOUTS}request.timeout.ms={parser.parse_args().request_timeout_ms}\n"
    with running_broker(properties=properties, brokers=3) as broker:
        asyncio.run(ensure_topic(broker.connection, "gaps", PARTITIONS))
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jars = max(cache.glob("stream-seg/kafka-*")) / "*"
        command = ["java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", str(jars)]
        command += [str(Path(__file__).with_name("Gaps.java")), broker.address, "gaps"]
        command += [str(PARTITIONS), str(SECONDS)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as producers:
            assert producers.stdout and producers.stdout.readline(), "the producers did not start"
            time.sleep(CALM_SECONDS)
            broker.nodes[-1].send_signal(signal.SIGSTOP)
            print("the longest wait of each producer", producers.stdout.read(), sep="\n", end="")


if __name__ == "__main__":
    main()
