// The screen on which a call is played and rated. It shows the server's state with the outbox laid over it.

const SPEAKERS = { system: "System", caller: "Caller" };

function ratingScreen({ item, questions, comment: commentQuestion, role, session, expert, instructions }) {
  const { parts } = item;
  const shown = () => outbox.shown(page.state.saved, parts);
  const codeOf = (given, part, { name }) => given.answers[part.key]?.[name] ?? null;
  const isAnswered = (given, part) => questions.every((question) => codeOf(given, part, question) !== null);
  const isLocked = (given, part) => part.listen > 0 && !given.played.includes(part.played);
  const isTimed = ({ turn }) => turn !== null && item.turns[turn].start !== null;
  const firstOpenPart = () => parts.find((each) => !isAnswered(shown(), each));
  let part = firstOpenPart() ?? parts[0];
  let hint = "";

  const change = (what) => {
    hint = "";
    outbox.put(what);
    if (what.kind === "comment") outbox.sendSoon();
    else outbox.send();
  };
  const sources = item.media.map(({ index, video }) => ({
    url: server.address(`${session}/media/${item.position}/${index}`),
    video,
  }));
  const player = sources.length ? makePlayer(sources, notePlaying) : null;
  const lines = item.turns.map(makeLine);
  const transcript = lines.length > 0 && element("div.transcript", { role: "group", ariaLabel: "Turns" }, lines);
  if (transcript) walkWithArrows(transcript);
  const asked = questions.map((question) =>
    makeQuestion(question, (code) => {
      const word = question.answers.find((answer) => answer.code === code)?.word;
      change({ kind: "answer", part: part.key, rubric: question.name, code, word });
    }),
  );
  const comment = element("textarea", { rows: 2, maxLength: 2000 });
  comment.oninput = () => change({ kind: "comment", text: comment.value.toWellFormed?.() ?? comment.value });

  const heading = element("h1", { tabIndex: -1 });
  const progress = element("progress", { ariaLabel: "Progress" });
  const about = element("h2", { hidden: part.turn === null });
  const gate = element("p.gate", { role: "status" });
  const status = element("p.status", { role: "status" });
  const reminder = element("p.aside", { role: "status" });
  const back = button("", "Back", () => page.navigate(goBack, "back"));
  const skip = button("", "Skip this call", () => page.navigate(() => page.move("skip"), "skip"));
  const next = button(".primary", "Next", () => page.navigate(goOn, "next"));
  const tools = expert && expertTools(page.state);

  function makeLine(turn, at) {
    const words = element("span.said", {}, turn.text ?? "");
    const when = element("span.when", {}, turn.start === null ? at + 1 : clock(turn.start));
    const content = [when, element("span.who", {}, SPEAKERS[turn.speaker] ?? turn.speaker), words];
    const own = parts.find((each) => each.turn === at);
    const audible = player && turn.start !== null;
    if (!own && !audible) return element(`div.line.${turn.speaker}`, {}, content);
    const open = () => {
      if (own) choose(own, { play: audible });
      else if (item.level === "call") player.playFrom(turn.start);
      else player.playAside({ start: turn.start, end: item.turns[at + 1]?.start ?? Infinity });
    };
    return button(`.line.${turn.speaker}`, content, open);
  }

  function choose(chosen, { play = false } = {}) {
    [part, hint] = [chosen, ""];
    // Otherwise all of the recording plays, and goes on while the rater moves from turn to turn.
    if (isTimed(part)) player?.cue(part);
    if (play) player.start();
    if (part.turn !== null) transcript.scrollTop = lines[part.turn].offsetTop - transcript.clientHeight / 3;
    update();
  }

  function goOn() {
    const given = shown();
    const open = questions.findIndex((question) => codeOf(given, part, question) === null);
    if (open >= 0) {
      hint = isLocked(given, part) ? "Please play the recording first." : "Please answer every question first.";
      return (isLocked(given, part) ? player.play : asked[open]).focus();
    }
    const onward = parts[parts.indexOf(part) + 1] ?? firstOpenPart();
    if (!onward) return page.move("next");
    choose(onward);
    (player?.play ?? asked[0]).focus();
  }

  function goBack() {
    const earlier = parts[parts.indexOf(part) - 1];
    if (earlier) choose(earlier);
    else if (place() > 0) return page.move(page.state.items[place() - 1].position);
  }

  const place = () => page.state.items.findIndex(({ position }) => position === item.position);

  function notePlaying() {
    if (page.state.item?.position !== item.position) return;
    if (isLocked(shown(), part) && player.hasPlayed(part)) change({ kind: "played", part: part.key });
    const heard = item.turns.findLastIndex(({ start }) => player.now !== null && start !== null && start <= player.now);
    lines.forEach((line, at) => line.classList.toggle("heard", at === heard));
    skip.hidden = !expert && !player.broken;
  }

  function update() {
    const given = shown();
    const { items } = page.state;
    const [locked, complete] = [isLocked(given, part), !firstOpenPart()];
    const done = items.filter((each) => (each.position === item.position ? complete : each.complete)).length;
    const numbered = role === "caller" ? "About your call" : `Call ${place() + 1} of ${items.length}`;
    setText(heading, expert ? expertProgress(page.state.expert, done) : numbered);
    Object.assign(progress, { max: expert?.goal ?? items.length, value: done, hidden: role === "caller" });
    const wait = item.level === "exchange" ? " and the wait after it" : "";
    setText(about, `Turn ${part.turn + 1}${wait} (${parts.indexOf(part) + 1} of ${parts.length} to rate)`);
    const what = isTimed(part) ? "this turn" : "the recording";
    // It stays in place once it is met, so that the answers do not slide under the pointer.
    setText(gate, !part.listen ? "" : locked ? `Play ${what} to the end first.` : "Now answer the questions.");
    gate.classList.toggle("met", !locked);
    questions.forEach((question, at) =>
      asked[at].show(codeOf(given, part, question), {
        unsaved: given.unsaved.has(`${part.key} ${question.name}`),
        locked: locked || page.moving,
        clearable: Boolean(expert),
      }),
    );
    if (comment.value.trim() !== given.comment.trim()) comment.value = given.comment;
    comment.readOnly = page.moving;
    for (const each of parts.filter(({ turn }) => turn !== null)) {
      lines[each.turn].ariaCurrent = each === part ? "true" : null;
      lines[each.turn].classList.toggle("answered", isAnswered(given, each));
    }
    const lastCall = !expert && place() === items.length - 1;
    const moreTurns = part !== parts.at(-1) || (!complete && isAnswered(given, part));
    setText(next, moreTurns ? "Next turn" : lastCall ? "Finish" : "Next call");
    setText(reminder, lastCall ? "Your answers count once you press Finish." : "");
    reminder.hidden = !lastCall;
    back.hidden = part === parts[0] && place() <= 0;
    // Marked and not disabled, so that they keep the keyboard's focus, and Next can say what is missing.
    back.ariaDisabled = String(page.isBusy("back"));
    skip.ariaDisabled = String(page.isBusy("skip"));
    next.ariaDisabled = String(page.isBusy("next") || !isAnswered(given, part));
    const anySaved = done > 0 || Object.keys(given.answers).length > 0 || given.comment;
    const saved = anySaved ? "All your answers are saved." : "Each answer is saved as you give it.";
    setText(status, page.problem ?? (hint || (outbox.waiting.size ? "Saving…" : saved)));
    status.classList.toggle("problem", Boolean(page.problem || hint));
    tools?.update();
  }

  const call = [
    item.task && element("p.task", {}, `Task: ${item.task}`),
    player?.node,
    transcript,
    item.transcript && element("div.transcript.whole", { tabIndex: 0 }, item.transcript),
  ].filter(Boolean);
  const node = element(
    `div.rating${transcript || item.transcript || item.media.some(({ video }) => video) ? ".wide" : ""}`,
    {},
    tools?.node,
    element("header", {}, heading, progress, tools?.note),
    instructions && element("details.instructions", {}, element("summary", {}, "Instructions"), paragraphs(instructions)),
    element(
      "div.work",
      {},
      call.length > 0 && element("section.card.call", { ariaLabel: "The call" }, call),
      element(
        "section.card.answers",
        { ariaLabel: "Questions" },
        about,
        gate,
        asked.map((each) => each.node),
        commentQuestion &&
          element("label.field", {}, element("span", {}, commentQuestion, element("small", {}, " (optional)")), comment),
        reminder,
        element("footer", {}, status, element("div.buttons", {}, back, skip, next)),
      ),
    ),
  );
  skip.hidden = !expert;
  return { node, update, focus: player?.play ?? heading, begin: () => choose(part), end: () => player?.stop() };
}
