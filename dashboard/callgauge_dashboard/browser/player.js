const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

// The first source has the controls. A video in a file of its own follows it, silently.
function players(sources, problem) {
  const [leader, follower] = sources.map((source) => {
    const media = element(source.video ? "video" : "audio", { src: source.url, preload: "metadata" });
    media.playsInline = true;
    media.onerror = async () => {
      const answer = await fetch(source.url, { headers: { Range: "bytes=0-0" } });
      problem.textContent = answer.ok ? "This browser cannot play the recording." : await answer.text();
    };
    return media;
  });
  if (leader) leader.controls = true;
  if (follower) {
    follower.muted = true;
    follower.onclick = () => (leader.paused ? leader.play() : leader.pause());
    const follow = () => {
      const slack = leader.paused ? 0 : 0.2;
      if (Math.abs(follower.currentTime - leader.currentTime) > slack) follower.currentTime = leader.currentTime;
      follower.playbackRate = leader.playbackRate;
      if (leader.paused) follower.pause();
      else if (!follower.ended) follower.play().catch(() => {});
    };
    for (const name of ["play", "pause", "seeked", "timeupdate"]) leader.addEventListener(name, follow);
  }
  return [leader, follower];
}

function build(data) {
  const problem = element("p", { className: "problem" });
  const [leader, follower] = players(data.sources, problem);
  const share = (seconds) => `${(100 * Math.min(seconds, data.duration)) / data.duration}%`;
  const timed = data.turns.every((turn) => turn.start !== null);
  const seek = (start) => {
    if (leader) leader.currentTime = start;
  };
  const playFrom = (start) => {
    seek(start);
    leader?.play().catch(() => {});
  };

  const blocks = data.turns.map((turn) => {
    const block = element("span", { className: `block ${turn.speaker}`, title: turn.text });
    Object.assign(block.style, { left: share(turn.start), width: share(turn.end - turn.start) });
    return block;
  });
  const speakers = Object.keys(SPEAKERS).filter((who) => data.turns.some((turn) => turn.speaker === who));
  const lane = (who) => element("div", { className: "lane" }, ...blocks.filter((b) => b.classList.contains(who)));
  const playhead = element("span", { className: "playhead", hidden: !leader });
  const lanes = element("div", { className: "lanes" }, ...speakers.map(lane), playhead);
  lanes.onclick = (event) => {
    const box = lanes.getBoundingClientRect();
    playFrom(((event.clientX - box.left) / box.width) * data.duration);
  };
  const ticks = [0, 0.5, 1].map((part) => element("span", {}, clock(part * data.duration)));
  const timeline = element(
    "div",
    { className: "timeline" },
    element("div", { className: "names" }, ...speakers.map((who) => element("div", {}, SPEAKERS[who]))),
    lanes,
    element("div", { className: "ticks" }, ...ticks),
  );

  const lines = data.turns.map((turn, at) =>
    element(
      "button",
      { type: "button", className: `line ${turn.speaker}`, onclick: () => timed && playFrom(turn.start) },
      element("span", { className: "when" }, timed ? `${at + 1} · ${clock(turn.start)}` : `${at + 1}`),
      element("span", { className: "who" }, SPEAKERS[turn.speaker]),
      element(
        "span",
        { className: "said" },
        turn.text,
        ...marksOf(turn),
        ...turn.remarks.map((text) => element("small", {}, text)),
      ),
    ),
  );
  const transcript = element("div", { className: "transcript" }, ...lines);
  const reveal = (line) => transcript.scrollTo({ top: line.offsetTop - 40, behavior: "smooth" });

  leader?.addEventListener("timeupdate", () => {
    const now = leader.currentTime;
    playhead.style.left = share(now);
    data.turns.forEach((turn, at) => {
      const heard = turn.start <= now + 0.01 && now < turn.end;
      if (heard && !lines[at].classList.contains("heard") && !transcript.matches(":hover")) reveal(lines[at]);
      lines[at].classList.toggle("heard", heard);
    });
  });

  const parts = [follower, leader, problem, ...(data.turns.length ? [timed && timeline, transcript] : [])];
  const root = element("div", { className: "player" }, ...parts.filter(Boolean));
  root.style.setProperty("--caller", data.colours.caller);
  root.style.setProperty("--system", data.colours.system);
  root.focusOn = (focus) => {
    for (const marks of [blocks, lines]) marks.forEach((mark, at) => mark.classList.toggle("asked", at === focus?.turn));
    if (focus && timed) seek(data.turns[focus.turn].start);
    if (focus) reveal(lines[focus.turn]);
  };
  return root;
}

// Streamlit calls this again whenever the page reruns, which must not interrupt what is playing.
export default function ({ data, parentElement }) {
  const { focus, ...call } = data;
  let root = parentElement.querySelector(".player");
  if (root?.shows !== JSON.stringify(call)) {
    root?.remove();
    root = parentElement.appendChild(build(call));
    root.shows = JSON.stringify(call);
  }
  const place = focus?.turn ?? "whole call";
  if (root.focused !== place) {
    root.focusOn(focus);
    // Streamlit stays where the click was, which for the next call is below its first questions.
    document.querySelector('[data-testid="stMain"]').scrollTo(0, 0);
  }
  root.focused = place;
}
