function playButton({ url, start, end }) {
  const audio = element("audio", { src: url, preload: "none" });
  const button = element("button", { type: "button" }, "Play");
  audio.onplay = () => (button.textContent = "Stop");
  audio.onpause = () => (button.textContent = "Play");
  audio.onerror = () => Object.assign(button, { textContent: "Cannot be played", disabled: true });
  audio.ontimeupdate = () => audio.currentTime >= (end ?? Infinity) && audio.pause();
  button.onclick = () => {
    if (!audio.paused) return audio.pause();
    // Each finding is a component of its own, so the one that is playing is kept on the window.
    window.playingExample?.pause();
    window.playingExample = audio;
    audio.currentTime = start;
    audio.play().catch(() => {});
  };
  return element("span", {}, button, audio);
}

function build(example) {
  const line = (turn, at) =>
    element(
      "div",
      { className: at < example.turns.length - 1 ? "before" : "" },
      element("b", {}, `${SPEAKERS[turn.speaker]}: `),
      turn.text,
      ...marksOf(turn),
    );
  const words = element("div", {}, element("a", { href: example.link }, example.name), ...example.turns.map(line));
  return element("div", { className: "example" }, words, ...(example.sound ? [playButton(example.sound)] : []));
}

// Streamlit calls this again whenever the page reruns, which must not interrupt what is playing.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".examples") ?? parentElement.appendChild(element("div", { className: "examples" }));
  if (root.shows !== JSON.stringify(data)) root.replaceChildren(...data.examples.map(build));
  root.shows = JSON.stringify(data);
}
