// What only experts have: their progress, their earlier calls, and the choice of what to rate.

const LEVELS = { call: "Whole calls", turn: "The caller's turns", exchange: "Exchanges" };

function expertProgress({ name, goal }, done) {
  if (done >= goal) return `${name}, you have rated ${counted(done, "call")}. That meets your goal.`;
  return `${name}, you have rated ${done} of ${counted(goal, "call")}.`;
}

const field = (label, input) => element("label.field", {}, element("span", {}, label), input);

function dashboardLink() {
  const query = new URLSearchParams(location.search);
  for (const own of ["level", "ask", "goal"]) query.delete(own);
  return SETUP.dashboard ? element("a", { href: `/?${query}` }, "← Dashboard") : null;
}

function expertTools({ expert, questions }) {
  const earlier = element("select", { ariaLabel: "Your calls" });
  const open = () => page.navigate(() => page.move(Number(earlier.value)));
  const history = menu("Go back", form(open, earlier, element("button", {}, "Open it")));
  const [number, shared] = expert.calibration ?? [];
  return {
    node: element("nav", {}, dashboardLink(), history, menu("What to rate", workForm(expert, questions))),
    note: number && element("p.aside", {}, `This is number ${number} of the ${shared} that every expert rates.`),
    update() {
      const { items, item } = page.state;
      const options = items
        .map(({ position, complete }, at) => [`Your call ${at + 1}${complete ? "" : " (unfinished)"}`, position])
        .filter(([, position]) => position !== item?.position)
        .reverse();
      history.hidden = !options.length;
      if (earlier.dataset.options === String(options)) return;
      earlier.dataset.options = options;
      earlier.replaceChildren(...options.map(([text, position]) => new Option(text, position)));
    },
  };
}

function menu(label, content) {
  return element("details.menu", { name: "menu" }, element("summary", {}, label), element("div.card", {}, content));
}

// The choices live in the address, which can be sent to other experts to give them the same work.
function workForm(expert, questions) {
  const query = new URLSearchParams(location.search);
  const select = (texts, chosen) =>
    element("select", {}, Object.entries(texts).map(([value, text]) => new Option(text, value, false, value === chosen)));
  const study = select(Object.fromEntries((SETUP.studies ?? []).map((name) => [name, name])), expert.study);
  study.onchange = () => (location.search = new URLSearchParams({ study: study.value }));
  const level = select(LEVELS, query.get("level"));
  const goal = element("input", { type: "number", min: 1, max: 1_000_000, value: query.get("goal") ?? "" });
  goal.placeholder = expert.goal;
  const boxes = Object.keys(expert.rubrics).map((value) =>
    element("input", { type: "checkbox", value, checked: questions.some(({ name }) => name === value) }),
  );
  const apply = () => {
    for (const key of ["ask", "goal"]) query.delete(key);
    query.set("level", level.value);
    if (goal.value) query.set("goal", goal.value);
    const asked = boxes.filter((box) => box.checked);
    if (asked.length < boxes.length) for (const box of asked) query.append("ask", box.value);
    location.search = query;
  };
  const leave = async () => {
    if (await outbox.send()) await page.attempt(() => server.ask("name", { name: null }).then(() => server.ask("open")));
  };
  return form(
    apply,
    study.length > 1 && field("Study", study),
    field("Answer for", level),
    element(
      "fieldset",
      {},
      element("legend", {}, "Questions"),
      boxes.map((box) => element("label.tick", {}, box, expert.rubrics[box.value])),
    ),
    field("Calls to rate", goal),
    element("button.primary", {}, "Apply"),
    SETUP.typed && [
      field(
        "Your personal link. Keep it to yourself: it is how you come back in another browser.",
        element("input", { readOnly: true, value: location.origin + expert.link }),
      ),
      button("", "Rate as someone else", leave),
    ],
  );
}

// With no call left to rate.
function expertRestScreen(state) {
  const tools = expertTools(state);
  const done = state.items.filter(({ complete }) => complete).length;
  const unfinished = state.items.length - done;
  const nothing = "No call has a recording or a transcript, has such parts, and matches the filters.";
  const screen = notice(
    state.items.length ? `${state.expert.name}, you have rated ${counted(done, "call")}.` : "There is nothing to rate",
    element("p", {}, state.items.length ? "That is all there are for now." : nothing),
    unfinished > 0 &&
      button(".primary", `Return to the ${counted(unfinished, "call")} that you skipped`, () =>
        page.navigate(() => page.move("skipped")),
      ),
  );
  return { ...screen, node: element("div.rating", {}, tools.node, screen.node), update: tools.update };
}
