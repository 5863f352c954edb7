// Plays one stretch of a call, and never runs past its end. The browser's own controls know no stretches.

const ROUNDING_SECONDS = 0.15;

// `sources` are { url, video }. The first is heard; a video in a file of its own follows it silently.
function makePlayer(sources, onchange) {
  const [media, picture] = sources.map(({ url, video }) =>
    element(video ? "video" : "audio", { src: url, preload: "auto", playsInline: true, onclick: () => toggle() }),
  );
  const play = button(".play", "Play", () => toggle());
  const slider = element("input", { type: "range", step: "any", ariaLabel: "Position in the recording" });
  const time = element("span.time");
  const problem = element("p.problem", { role: "alert", hidden: true });
  const controls = element("div.controls", {}, play, slider, time);
  const node = element("div.player", {}, picture, media, controls, problem);
  let stretch = { start: 0, end: Infinity };
  let aside = null; // A turn that is heard for its context, in place of the stretch.
  let failures = 0;
  let timer;

  const endOf = ({ end }) => Math.min(end, media.duration || Infinity);

  function toggle() {
    if (!media.paused) return media.pause();
    if (aside) cue(stretch);
    start();
  }

  function start() {
    for (const each of [media, picture]) if (each?.error) each.load();
    rewindIfOutside();
    media.play().catch(() => {});
  }

  function rewindIfOutside() {
    const played = aside ?? stretch;
    const outside = media.currentTime < played.start - 0.02 || media.currentTime >= endOf(played) - 0.02;
    if (outside) media.currentTime = played.start;
  }

  function cue(next) {
    [stretch, aside] = [next, null];
    media.pause();
    media.currentTime = next.start;
    follow();
  }

  // A browser reports the time only four times a second, so a timer stops it on the dot.
  function follow() {
    clearTimeout(timer);
    const left = endOf(aside ?? stretch) - media.currentTime;
    if (!media.paused && left <= 0.01) media.pause();
    if (!media.paused) timer = setTimeout(follow, Math.min(1000 * left, 100));
    const length = endOf(stretch) - stretch.start;
    const into = aside ? 0 : Math.min(Math.max(media.currentTime - stretch.start, 0), length);
    Object.assign(slider, { max: Number.isFinite(length) ? length : 1, value: into });
    slider.style.setProperty("--done", `${(100 * into) / length || 0}%`);
    setText(time, Number.isFinite(length) ? `${clock(into + 0.5)} / ${clock(length + 0.5)}` : "");
    setText(play, media.paused ? "Play" : "Pause");
    play.classList.toggle("playing", !media.paused);
    if (picture) {
      const slack = media.paused ? 0.01 : 0.2;
      if (Math.abs(picture.currentTime - media.currentTime) > slack) picture.currentTime = media.currentTime;
      if (media.paused) picture.pause();
      else if (picture.paused && !picture.ended) picture.play().catch(() => {});
    }
    onchange();
  }

  async function explainFailure({ target }) {
    media.pause();
    const reply = await fetch(target.src, { headers: { Range: "bytes=0-0" } }).catch(() => null);
    const reached = reply && reply.status < 500 && reply.status !== 429;
    failures += reached ? 1 : 0;
    if (reached && failures === 1) return target.load();
    problem.hidden = false;
    setText(problem, reached ? "This recording cannot be played." : "No connection. Press Play to try again.");
    // The session may have ended meanwhile.
    if (reached) page.refresh();
    onchange();
  }

  if (picture) Object.assign(picture, { muted: true, onerror: explainFailure });
  media.onerror = explainFailure;
  media.onplaying = () => (problem.hidden = true);
  // Also for a play that the keyboard's media key starts.
  media.addEventListener("play", rewindIfOutside);
  for (const name of ["play", "pause", "timeupdate", "durationchange"]) media.addEventListener(name, follow);
  slider.oninput = () => {
    aside = null;
    media.currentTime = stretch.start + Number(slider.value);
  };

  return {
    node,
    play,
    cue,
    start,
    get now() {
      return media.paused ? null : media.currentTime;
    },
    get broken() {
      return failures > 1 && !problem.hidden;
    },
    playAside(turn) {
      aside = turn;
      media.currentTime = turn.start;
      start();
    },
    playFrom(seconds) {
      media.currentTime = seconds;
      start();
    },
    // Whether enough of a part was heard. What is skipped over does not count.
    hasPlayed(part) {
      let heard = 0;
      for (let at = 0; at < media.played.length; at++) {
        heard += Math.max(Math.min(media.played.end(at), part.end) - Math.max(media.played.start(at), part.start), 0);
      }
      const needed = (part.listen * (endOf(part) - part.start)) / (part.end - part.start);
      return heard > 0 && heard + ROUNDING_SECONDS >= needed;
    },
    stop() {
      clearTimeout(timer);
      for (const each of [media, picture]) each?.pause();
    },
  };
}
