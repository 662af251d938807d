import java.util.*;
import java.util.concurrent.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's own producers write as fast as they can. Prints each one's longest wait. */
public class Gaps {
  public static void main(String[] args) throws Exception {
    String brokers = args[0], topic = args[1];
    int partitions = Integer.parseInt(args[2]);
    long seconds = Long.parseLong(args[3]);
    var started = new CountDownLatch(2 * partitions);
    var threads = Executors.newCachedThreadPool();
    var gaps = new ArrayList<Future<String>>();
    for (boolean transactional : List.of(false, true)) {
      for (int partition = 0; partition < partitions; partition++) {
        var record = new ProducerRecord<String, String>(topic, partition, null, "word");
        gaps.add(threads.submit(() -> write(brokers, record, transactional, seconds, started)));
      }
    }
    started.await();
    System.out.println("writing");
    for (var gap : gaps) System.out.println(gap.get());
    System.exit(0);
  }

  static String write(String brokers, ProducerRecord<String, String> record,
      boolean transactional, long seconds, CountDownLatch started) throws Exception {
    var config = new HashMap<String, Object>();
    config.put("bootstrap.servers", brokers);
    config.put("request.timeout.ms", 2000); // so that the client is not what waits
    config.put("socket.connection.setup.timeout.ms", 1000);
    config.put("retry.backoff.ms", 10);
    if (transactional) config.put("transactional.id", "gaps-" + record.partition());
    var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    if (transactional) producer.initTransactions();
    producer.partitionsFor(record.topic());
    started.countDown();
    started.await();
    long began = System.nanoTime(), last = began, longest = 0;
    while (last - began < TimeUnit.SECONDS.toNanos(seconds)) {
      if (transactional) producer.beginTransaction();
      producer.send(record).get();
      if (transactional) producer.commitTransaction();
      longest = Math.max(longest, System.nanoTime() - last);
      last = System.nanoTime();
    }
    String kind = transactional ? "transactional" : "plain";
    return String.format("%-14s partition %d %6.1f s", kind, record.partition(), longest / 1e9);
  }
}
