import shutil

from playwright.sync_api import expect

from callgauge.ingest import ingest_study
from real_data import DATA, needs_real_data
from study_folders import turn, write_study, write_wav

RECORD = """async () => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 160, height: 120 });
  const pen = canvas.getContext("2d");
  const painting = setInterval(() => {
    pen.fillStyle = `hsl(${performance.now() / 10} 80% 50%)`;
    pen.fillRect(0, 0, 160, 120);
  }, 50);
  const sound = new AudioContext();
  const [tone, line] = [sound.createOscillator(), sound.createMediaStreamDestination()];
  tone.connect(line);
  tone.start();
  const tracks = [...canvas.captureStream().getTracks(), ...line.stream.getTracks()];
  const recorder = new MediaRecorder(new MediaStream(tracks), { mimeType: "video/webm;codecs=vp8,opus" });
  const pieces = [];
  recorder.ondataavailable = (event) => {
    pieces.push(event.data);
    if (recorder.state === "recording" && sound.currentTime > 3 && pieces.length > 12) recorder.stop();
  };
  recorder.start(250);
  await new Promise((stopped) => (recorder.onstop = stopped));
  clearInterval(painting);
  return [...new Uint8Array(await new Blob(pieces).arrayBuffer())];
}"""


def wait_for(tab, media, condition):
    tab.page.wait_for_function(f"media => {condition}", arg=media.element_handle())


def plays_and_seeks(tab):
    media = tab.page.locator("audio[controls], video[controls]")
    wait_for(tab, media, "media.readyState > 0")
    duration = media.evaluate("media => media.duration")
    assert 0 < duration < 600
    assert media.evaluate("media => media.seekable.end(0)") == duration
    media.evaluate("media => { media.currentTime = media.duration / 2; return media.play(); }")
    wait_for(tab, media, "media.played.length && media.played.end(0) > media.duration / 2 + 0.1")
    assert media.evaluate("media => media.played.start(0)") > duration / 3
    return media


def test_a_webm_recorded_by_the_browser_plays_and_seeks(tab, served_home, tmp_path):
    (tmp_path / "webcam.webm").write_bytes(bytes(tab.page.evaluate(RECORD)))
    write_wav(tmp_path / "phone.wav", seconds=3)
    calls = [
        {"call_id": "alone", "recording": "webcam.webm"},
        {"call_id": "apart", "recording": "phone.wav", "video": "webcam.webm"},
    ]
    turns = [
        turn("alone", "system", 0, 1, transcript="Hello"),
        turn("alone", "caller", 2, 2.5, transcript="Pizza"),
    ]
    ingest_study(served_home, write_study(tmp_path, name="webcam", calls=calls, turns=turns))

    tab.open("calls", study="webcam", call="alone").sees("Caller's usual reply time")
    video = plays_and_seeks(tab)
    assert video.evaluate("video => [video.videoWidth, video.webkitAudioDecodedByteCount > 0]") == [160, True]
    video.evaluate("video => video.pause()")
    line = tab.page.get_by_role("button", name="Pizza")
    assert line.evaluate("(line, video) => (line.click(), video.currentTime)", video.element_handle()) == 2

    tab.press("All calls")
    tab.press("apart")
    expect(tab.answer).to_contain_text("apart")
    plays_and_seeks(tab)
    wait_for(tab, tab.page.locator("video"), "media.muted && media.currentTime > 1")


@needs_real_data
def test_recordings_from_real_browsers_and_phones_play(tab, served_home, tmp_path):
    names = sorted(path.name for path in shutil.copytree(DATA / "media", tmp_path / "media").iterdir())
    calls = [{"call_id": name, "recording": f"media/{name}"} for name in names]
    ingest_study(served_home, write_study(tmp_path, name="devices", calls=calls))
    tab.open("calls", study="devices")
    for name in names:
        tab.press(name)
        expect(tab.answer).to_contain_text(name)
        plays_and_seeks(tab)
        tab.press("All calls")
