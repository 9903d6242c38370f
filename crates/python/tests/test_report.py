"""The HTML page, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import isotrope as iso

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(BROWSER is None and "CI" not in os.environ, reason="Chromium is not on the PATH")


@pytest.fixture
def show():
    """Opens a file offline, and fails if it asks for anything else or has an error."""
    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"]), []
        page = browser.new_context(offline=True).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        yield lambda path: page.goto(path.as_uri()) and page
        assert not faults


def column(page, number):
    return page.locator(f"#variables tbody tr:not([hidden]) td:nth-child({number})").all_text_contents()


def test_a_genome_scale_model_can_be_searched_and_sorted(show, models, command, tmp_path):
    command("sample", models / "iJO1366.xml.gz", "--seed", 1, "--report", "flux.html")
    assert (tmp_path / "flux.html").stat().st_size < 5e6
    page = show(tmp_path / "flux.html")
    assert page.inner_text(".verdict") == "The chains have converged." and len(column(page, 1)) == 2583
    assert page.locator("figure svg").count() == 8 and page.locator("#correlations tbody tr").count() == 15
    page.fill("#search", "ex_glc")
    assert column(page, 1) and all(name.startswith("EX_glc") for name in column(page, 1))
    page.fill("#search", "")
    for descending in (False, True):
        page.click("th >> text=Mean")
        means = [float(text) for text in column(page, 3)]
        assert means == sorted(means, reverse=descending)


def test_names_stay_text_and_a_failure_comes_first(show, tmp_path):
    names = ["</td><script>document.title='hit'</script>", "<img src=x onerror=alert(1)>", "a&amp;b"]
    with pytest.raises(iso.NotConvergedError) as caught:
        iso.sample(iso.Box(0, 1, 3).with_names(names), 200, thin=1, step_size=1e-4, seed=1)
    caught.value.result.report(tmp_path / "page.html", title="<i>")
    page = show(tmp_path / "page.html")
    assert column(page, 1) == names and page.title() == "<i> - isotrope"
    assert page.inner_text(".verdict").startswith("Not converged")


def test_a_volume_shows_its_cooling_and_an_optimum_its_path(show, command, tmp_path):
    iso.volume("birkhoff:6").report(tmp_path / "volume.html")
    assert show(tmp_path / "volume.html").locator("figure:has(svg)").all_inner_texts()[0].startswith("The cooling")
    iso.Simplex(3).with_objective([1, -2, 3]).convert(tmp_path / "program.mps")
    command("optimize", "program.mps", "--report", "optimum.html")
    assert show(tmp_path / "optimum.html").locator("figure svg").count() == 2
