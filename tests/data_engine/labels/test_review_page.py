"""The page in Chromium, opened from the disk as a user opens it."""

import shutil

import numpy as np
import pytest

from data_engine.labels import LabelFolder, publish
from data_engine.review import apply_decisions, write_page

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
expect = playwright.expect

OFFLINE = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
PATIENCE_MS = 60_000  # only so that a hang fails


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    expect.set_options(PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def save(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save decisions").click()
    download.value.save_as(path)
    return path


def test_the_least_certain_come_first_with_their_labels_on_their_picture(page, out):
    frames = sorted(LabelFolder(out).frames(), key=lambda frame: frame.confidence)
    page.goto(write_page(out, 7).as_uri())
    expect(page.locator("li span:first-child")).to_have_text([f"{frame.confidence:.2f}" for frame in frames[:7]])
    expect(page.locator("#progress")).to_have_text("0 accepted, 0 rejected, 7 to go · showing 7 of 22")
    expect(page.locator("#confidence")).to_contain_text("the car's place is uncertain")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#file")).to_have_text(frames[1].picture)
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 320)
    expect(page.locator("#overlay rect")).to_have_count(2)

    area = page.locator("#picture").bounding_box()
    scale = min(area["width"] / 320, area["height"] / 192)
    corner = np.array([area["x"] + area["width"] / 2, area["y"] + area["height"] / 2]) - scale * np.array([160, 96])
    drawn = page.locator("#overlay polyline").first.evaluate(
        "line => { const at = line.points[0].matrixTransform(line.getScreenCTM()); return [at.x, at.y]; }"
    )
    np.testing.assert_allclose((drawn - corner) / scale - 0.5, frames[1].slotted[0].points[0], atol=0.2)
    page.keyboard.press("h")
    expect(page.locator("#overlay")).to_be_hidden()


def test_decisions_survive_a_reload_reach_the_lists_and_can_be_undone(page, out, tmp_path):
    def trained_on():
        publish(out)
        return [frame.instant for frame in LabelFolder(out).training_frames()]

    page.goto(write_page(out).as_uri())
    expect(page.get_by_role("button", name="Save decisions")).to_be_disabled()
    page.get_by_role("button", name="front 10").click()
    page.keyboard.press("a")
    page.keyboard.press("Control+a")
    page.get_by_role("button", name="front 2").click()
    page.locator("#reject").click()
    page.reload()
    expect(page.locator("#progress")).to_have_text("1 accepted, 1 rejected, 20 to go")
    assert apply_decisions(out, [save(page, tmp_path / "first.json")]) == {"applied": 2, "outdated": 0}
    assert trained_on() == [0, 1, 3, 4, 5, 6, 7, 8, 10]

    page.goto(write_page(out).as_uri())
    expect(page.locator("li .reject")).to_have_count(1)
    expect(page.get_by_role("button", name="Save decisions")).to_be_disabled()
    page.get_by_role("button", name="front 2").click()
    expect(page.locator("#fate")).to_have_text("Left out: rejected")
    page.keyboard.press("u")
    apply_decisions(out, [save(page, tmp_path / "second.json")])
    assert trained_on() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 10]


def test_names_stay_text(page, out, scene):
    assert "</script>" in str(scene.bag)
    page.goto(write_page(out).as_uri())
    expect(page.locator("#drive")).to_have_text(str(scene.bag))
    expect(page.locator("h1")).to_have_text(out.name)
    assert (page.title(), page.locator("img").count(), page.locator("b").count()) == (f"Review {out.name}", 1, 0)


def test_it_says_when_a_picture_is_missing_or_there_are_none(page, out):
    shutil.rmtree(next(out.glob("drives/*/left")))
    page.goto(write_page(out).as_uri())
    expect(page.get_by_text("The picture cannot be loaded")).to_be_visible()
    page.locator("#next").click()
    expect(page.get_by_text("The picture cannot be loaded")).to_be_hidden()
    shutil.rmtree(next(out.glob("drives/[!.]*")))
    page.goto(write_page(out).as_uri())
    expect(page.get_by_text("There are no labelled pictures")).to_be_visible()
