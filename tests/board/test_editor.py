"""The report as an editor, in a real browser, and the commands that read its labels."""

import asyncio
import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from playwright.async_api import expect

from stream_seg.formats.escape import for_spreadsheet
from stream_seg.formats.files import read_pieces
from stream_seg.formats.labels.alignment import align, place_labels
from stream_seg.formats.labels.files import read_labels
from tests.harness.rig import NEWSCAST, read_words

TITLES = [
    "=SUM(A1)",
    "-5 degrees; +3 tomorrow;@home",
    '"Quoted", with a comma',
    "'Tis the season",
    "Break",
    "<img src=x onerror=alert(1)> ½ ﬁne… ＂東京＂，雪",
]


@pytest.fixture
def open_report(run, page):
    async def opened(source, *options):
        report = Path("report.html").resolve()
        report.write_text(run("segment", source, "--format", "html", *options).stdout, "utf-8")
        await page.goto(report.as_uri())
        await expect(page.locator("#download")).to_be_visible()

    return opened


async def download(page):
    """Saves the labels as the page says to, and returns their rows."""
    async with page.expect_download() as downloading:
        await page.click("#download")
    file = await downloading.value
    await file.save_as(file.suggested_filename)
    with Path(file.suggested_filename).open(encoding="utf-8-sig", newline="") as rows:
        return list(csv.DictReader(rows))


async def text_of(page):
    return " ".join(await page.locator(".text p").all_text_contents()).split()


@pytest.mark.parametrize("source", ["six o'clock.srt", "bulletin.txt"])
async def test_split_merge_download_train_and_segment(run, page, open_report, source):
    is_timed = source.endswith(".srt")
    Path(source).write_text(
        NEWSCAST.read_text() if is_timed else run("transcript", NEWSCAST).stdout
    )
    await open_report(source, "--sensitivity", 0.7)
    found, text = [int(row["word"]) for row in await download(page)], await text_of(page)
    stories = page.locator("article")
    await stories.nth(2).locator(".merge").click()
    await stories.nth(4).locator(".merge").click()
    # Not where the cut has just been removed.
    gap = stories.nth(3).locator(f"[data-split]:not([data-split='{found[5]}'])").last
    added = int(await gap.get_attribute("data-split"))
    await gap.click()
    await page.keyboard.type("A new story\n")
    await stories.nth(4).locator("select").select_option("teaser")
    await page.reload()
    rows = await download(page)

    starts = sorted({*found, added} - {found[2], found[5]})
    assert [int(row["word"]) for row in rows] == starts and await text_of(page) == text
    assert (rows[4]["title"], rows[4]["kind"]) == ("A new story", "teaser")
    assert all(bool(row["start"]) == is_timed for row in rows)
    shown = (await stories.nth(4).locator(".text").inner_text()).split()[0]
    assert shown == read_words([Path(source)])[added].split()[-1]
    labels = read_labels(Path(source).with_suffix(".csv"))
    placed = place_labels(labels, list(read_pieces(source)))
    assert align(placed) == (starts[1:], [row["kind"] for row in rows])

    evaluate, train, segment = (await page.inner_text("#next pre")).strip().splitlines()
    assert "Pk" in run(*shlex.split(evaluate)[1:]).stdout
    await asyncio.to_thread(run, *shlex.split(train)[1:])
    again = run(*shlex.split(segment)[1:], "--format", "jsonl").stdout.splitlines()
    assert len({json.loads(line)["word"] for line in again} & {*starts}) > len(starts) / 2

    # A new page finds the labels, and can go on from them.
    await open_report(source, "--model", "my.model")
    await page.click("#use-labels")
    assert await download(page) == rows


async def test_undo_redo_and_reset_by_keyboard_and_across_a_reload(page, open_report):
    await open_report(shutil.copy(NEWSCAST, "."))
    stories, found = page.locator("article"), await download(page)
    evidence = await stories.nth(1).locator("aside").inner_text()
    await stories.nth(1).locator(".merge").press("Enter")
    await expect(stories).to_have_count(len(found) - 1)
    await expect(page.locator(".lane.edited a")).to_have_count(len(found) - 1)
    await page.keyboard.press("Enter")  # the focus is on the place where the cut was
    await expect(stories).to_have_count(len(found))
    await page.keyboard.type("Still being typed")
    await page.reload()
    await expect(stories.nth(1).locator("input")).to_have_value("Still being typed")
    await page.click("#reset")
    assert await download(page) == found
    for _ in range(3):
        await page.keyboard.press("Control+z")
    await expect(stories).to_have_count(len(found) - 1)
    await page.keyboard.press("Control+Shift+z")
    await expect(stories).to_have_count(len(found))
    for _ in range(2):
        await page.click("#undo")
    await expect(page.locator("#undo")).to_be_disabled()
    assert await download(page) == found
    assert await stories.nth(1).locator("aside").inner_text() == evidence


async def test_hostile_text_stays_text_and_titles_are_read_back_exactly(page, open_report):
    line = '>>> </script><script>alert(1)</script> <!-- x. "><img src=x onerror=alert(2)> y.'
    Path("a.jsonl").write_text(
        "".join(json.dumps({"text": f"{line} Item {n}."}) + "\n" for n in range(len(TITLES)))
    )
    await open_report("a.jsonl", "--sensitivity", 0)
    await expect(page.locator(".text").first).to_contain_text("<script>alert(1)</script>")
    for field, title in zip(await page.locator("h3 input").all(), TITLES, strict=True):
        await field.fill(title)
    for kind in await page.locator("select").all():
        await kind.select_option("story")
    rows = await download(page)
    assert [row["title"] for row in rows] == list(map(for_spreadsheet, TITLES))
    assert [(label.title, label.kind) for label in read_labels("a.csv")] == [
        (title, "story") for title in TITLES
    ]
    await expect(page.locator("img")).to_have_count(0)


async def test_text_without_punctuation_splits_at_any_word(run, page, open_report):
    words = re.findall(r"[a-z]+", run("transcript", NEWSCAST).stdout.lower())[:300]
    Path("bare.txt").write_text(" ".join(words))
    await open_report("bare.txt", "--sensitivity", 0)
    await page.click("[data-split='123']")
    assert "123" in [row["word"] for row in await download(page)]
    await expect(page.locator("[data-word='123'] .text")).to_contain_text(" ".join(words[123:128]))
    assert await text_of(page) == words


async def test_without_scripts_the_page_is_a_report(page, browser, open_report):
    await open_report(shutil.copy(NEWSCAST, "."))
    plain = await browser.new_page(java_script_enabled=False)
    await plain.goto(page.url)
    assert await text_of(plain) == await text_of(page)
    await expect(plain.locator("h3 bdi")).to_have_count(await page.locator("h3 input").count())
    await expect(plain.locator("button:visible, input:visible, #next:visible")).to_have_count(0)
