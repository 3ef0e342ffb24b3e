import base64
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from tests.samples import clip, photo, quadrants
from tests.servers import eventually, running_server

KEY = "a-key-of-sixteen-or-more"
TITLES = {"live": "Live", "spoof": "Spoof", "retry": "Try again"}
CAMERA_STATE = "document.getElementById('camera').srcObject.getTracks()[0].readyState"


@pytest.fixture(scope="module")
def server():
    with running_server() as server:
        yield server


@pytest.fixture(scope="module")
def guarded_server():
    with running_server(api_keys=KEY, token_secret="s" * 32) as server:
        yield server


@pytest.fixture(scope="module")
def browser(launch, tmp_path_factory):
    """Its camera sees no face."""
    path = tmp_path_factory.mktemp("wall") / "wall.mp4"
    path.write_bytes(clip([quadrants(320, 240)] * 3))
    return launch(path)


@pytest.fixture(scope="module")
def live_browser(launch, live_clip):
    return launch(live_clip)


@pytest.fixture
def visit():
    """Opens the page. Afterwards: no script failed, and nothing was asked of another origin."""
    faults = []

    def open_page(browser, server, permissions=("camera", "microphone"), **options):
        context = contexts.enter_context(browser.new_context(permissions=permissions, **options))
        page = context.new_page()
        own = (server.url, f"blob:{server.url}", "data:")
        page.on("pageerror", faults.append)
        page.on("request", lambda it: it.url.startswith(own) or faults.append(it.url))
        page.on("console", lambda it: "Content Security" in it.text and faults.append(it.text))
        with page.expect_response("**/v1/model"):
            page.goto(server.url)
        return page

    with ExitStack() as contexts:
        yield open_page
    assert faults == []


def choose(page, data, name="selfie.jpg"):
    page.set_input_files("#file", {"name": name, "mimeType": "image/jpeg", "buffer": data})


def test_a_photo_shows_the_verdict_and_maps_of_the_library_on_a_phone(
    visit, browser, server, liveness, astronaut_jpeg
):
    page = visit(browser, server, viewport={"width": 320, "height": 640})
    choose(page, astronaut_jpeg, "long" * 40 + ".jpg")
    expected = liveness.check(astronaut_jpeg, explain=True)
    expect(page.locator("#verdict")).to_have_text(TITLES[expected.verdict])
    expect(page.locator("#verdict")).to_be_in_viewport()
    expect(page.locator("#score")).to_have_text(f"{expected.score:.3f}")
    expect(page.locator("#photo")).to_be_visible()
    expect(page.locator("#face")).to_have_attribute("x", str(expected.face.box.x))
    for name in ("lbp", "depth"):
        image = page.locator(f"#{name} img")
        image.evaluate("image => image.decode()")
        shown = base64.b64decode(image.get_attribute("src").partition(",")[2])
        assert shown == getattr(expected.maps, name)
    expect(page.locator("#temporal")).to_be_hidden()
    expect(page.locator("#access")).to_be_hidden()
    page.click("summary")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_dropped_clip_is_checked(visit, browser, server, liveness, attack_clip):
    page = visit(browser, server)
    files = page.evaluate_handle(
        """text => {
            const files = new DataTransfer();
            const bytes = Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
            files.items.add(new File([bytes], "clip.mp4", {type: "video/mp4"}));
            return files;
        }""",
        base64.b64encode(attack_clip.read_bytes()).decode(),
    )
    page.dispatch_event("#stage", "drop", {"dataTransfer": files})
    expect(page.locator("#verdict")).to_have_text("Spoof")
    expect(page.locator("#clip")).to_be_visible()
    maps = liveness.check(attack_clip, explain=True).maps
    expect(page.locator("figure:visible")).to_have_count(3 if maps.temporal else 2)


def test_a_bad_file_names_its_cause_and_its_name_stays_text(visit, browser, server, astronaut_jpeg):
    page = visit(browser, server)
    choose(page, astronaut_jpeg)
    expect(page.locator("#evidence")).to_be_visible()
    name = "<img src=x onerror=alert(1)>.jpg"
    choose(page, astronaut_jpeg[:2000], name)
    expect(page.locator("#meaning")).to_have_text("The JPEG is truncated or corrupt")
    expect(page.locator("#subject")).to_have_text(name)
    expect(page.locator("#evidence")).to_be_hidden()


def test_the_keyboard_alone_chooses_a_file(visit, browser, server):
    page = visit(browser, server)
    with page.expect_file_chooser() as chooser:
        for key in ("Tab", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
    chooser.value.set_files({"name": "a.jpg", "mimeType": "", "buffer": photo(quadrants())})
    expect(page.locator("[aria-live] #reasons")).to_have_text("Look at the camera")


def test_the_camera_gives_guidance_and_stops_by_keyboard(visit, browser, server):
    page = visit(browser, server)
    page.get_by_role("button", name="Use the camera").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Look at the camera")
    expect(page.locator("#guide")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_have_text("Stopped")
    assert page.evaluate(CAMERA_STATE) == "ended"
    eventually(lambda: server.metric("sessions") == 0)


def test_a_blocked_camera_says_so(visit, browser, server):
    page = visit(browser, server, permissions=[])
    page.click("#use-camera")
    expect(page.locator("#meaning")).to_contain_text("The camera is blocked")


def test_a_lost_connection_says_so(visit, browser, server):
    page = visit(browser, server)
    page.context.set_offline(True)
    choose(page, photo(quadrants()))
    expect(page.locator("#meaning")).to_contain_text("cannot be reached")


def test_a_live_person_at_the_camera_is_live(visit, live_browser, server):
    page = visit(live_browser, server)
    page.click("#use-camera")
    expect(page.locator("#verdict")).to_have_text("Live")
    expect(page.locator("#depth")).to_be_visible()
    expect(page.locator("#still")).to_be_visible()
    assert page.evaluate(CAMERA_STATE) == "ended"


def test_an_attack_at_the_camera_is_a_spoof(visit, launch, attack_clip, server):
    page = visit(launch(attack_clip), server)
    page.click("#use-camera")
    expect(page.locator("#verdict")).to_have_text("Spoof")


def test_a_server_with_keys_asks_for_one(visit, browser, guarded_server):
    page = visit(browser, guarded_server)
    field = page.get_by_label("API key or session token")
    expect(field).to_be_visible()
    choose(page, photo(quadrants()))
    expect(page.locator("#meaning")).to_contain_text("Enter an API key")
    expect(field).to_be_focused()
    field.fill(f" {KEY} ")
    choose(page, photo(quadrants()))
    expect(page.locator("#verdict")).to_have_text("Try again")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_token_gets_the_verdict_but_no_score(visit, live_browser, guarded_server):
    page = visit(live_browser, guarded_server)
    page.fill("#credential", guarded_server.http.post("/v1/tokens", json={}).json()["token"])
    page.click("#use-camera")
    expect(page.locator("#verdict")).to_have_text("Live")
    expect(page.locator("#json")).to_have_text(re.compile('"signature"'))
    expect(page.locator("#scoring")).to_be_hidden()
    expect(page.locator("#evidence")).to_be_hidden()


@pytest.mark.parametrize("kind", ["video/webm;codecs=vp8", "video/webm;codecs=vp9", "video/mp4"])
def test_what_the_browser_records_can_be_checked(visit, browser, server, kind):
    recording = visit(browser, server).evaluate(
        """async mimeType => {
            const camera = await navigator.mediaDevices.getUserMedia({video: true, audio: true});
            const recorder = new MediaRecorder(camera, {mimeType});
            const parts = [];
            recorder.ondataavailable = ({data}) => parts.push(data);
            recorder.onstart = () => setTimeout(() => recorder.stop(), 700);
            recorder.start(200);
            await new Promise(resolve => recorder.onstop = resolve);
            return [...new Uint8Array(await new Blob(parts).arrayBuffer())];
        }""",
        kind,
    )
    media = server.http.post("/v1/liveness", content=bytes(recording)).json()["media"]
    assert (media["kind"], media["width"], media["height"]) == ("video", 320, 240)
