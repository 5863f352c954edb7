// The screens before and after the rating. Each returns its node, and what should have the keyboard's focus.

const MOST_BEEPS = 7;

function notice(title, ...content) {
  const heading = element("h1", { tabIndex: -1 }, title);
  const problem = element("p.problem", { role: "alert" });
  const node = element("section.card.notice", {}, heading, ...content, problem);
  return { node, focus: heading, update: () => setText(problem, page.problem ?? "") };
}

const start = (consents) => page.navigate(() => page.attempt(() => server.ask("start", { consents })));

const SCREENS = {
  name() {
    const name = element("input", { required: true, maxLength: 100, autocomplete: "off" });
    const register = () => server.ask("name", { name: name.value }).then(() => server.ask("open"));
    const screen = notice(
      "Rate calls as an expert",
      element("p", {}, "You will see nobody else's ratings, and no prediction."),
      form(
        () => page.navigate(() => page.attempt(register)),
        field("Your name", name),
        element("p.aside", {}, "Your ratings are kept under this name, and this browser remembers you."),
        element("button.primary", {}, "Start rating"),
      ),
    );
    return { ...screen, node: element("div.rating", {}, element("nav", {}, dashboardLink()), screen.node), focus: name };
  },

  identify() {
    const id = element("input", { required: true, pattern: "\\s*[A-Za-z0-9][\\w.@+\\-]{0,99}\\s*" });
    const go = () => {
      const query = new URLSearchParams(location.search);
      query.set("worker", id.value.trim());
      location.search = query;
    };
    const label = "Your Prolific ID, or your worker id on the site that sent you";
    return { ...notice("Welcome", form(go, field(label, id), element("button.primary", {}, "Continue"))), focus: id };
  },

  welcome({ role, instructions, consent, calls }) {
    const agrees = element("input", { type: "checkbox", required: true });
    const task =
      role === "caller"
        ? "Please answer a few questions about the call that you just made."
        : `You will rate up to ${counted(calls, "call")}.`;
    return notice(
      role === "caller" ? "How was your call?" : "Welcome",
      element("p.lead", {}, task),
      paragraphs(instructions),
      form(
        () => start(agrees.checked),
        consent && [
          element("h2", {}, "Your consent"),
          element("div.consent", {}, paragraphs(consent)),
          element("label.tick", {}, agrees, "I have read this, and I agree to take part."),
        ],
        element("button.primary", {}, "Start"),
      ),
    );
  },

  sound({ session, attempt }) {
    const player = makePlayer([{ url: server.address(`${session}/beeps`) }], () => update());
    const answers = Array.from({ length: MOST_BEEPS }, (_, at) => ({ code: at + 1, word: String(at + 1) }));
    let [beeps, played] = [null, false];
    const question = makeQuestion({ name: "beeps", text: "How many beeps did you hear?", answers }, (code) => {
      beeps = code;
      update();
    });
    const send = () => page.attempt(() => server.ask(`${session}/heard`, { attempt, beeps }));
    const onward = button(".primary", "Continue", () => beeps !== null && page.navigate(send));
    const screen = notice(
      "Sound check",
      attempt > 0 && element("p.problem", {}, "That was not the number. Turn the volume up, and count these new beeps."),
      element("p", {}, "Put on headphones if you have them. Press Play, and count the beeps."),
      player.node,
      question.node,
      onward,
    );
    function update() {
      played ||= player.now !== null;
      question.show(beeps, { unsaved: false, locked: !played });
      onward.ariaDisabled = String(beeps === null || page.isBusy());
      screen.update();
    }
    screen.node.classList.add("sound");
    return { ...screen, update, focus: player.play, end: player.stop };
  },

  rate(state) {
    if (state.item) return ratingScreen(state);
    if (state.expert) return expertRestScreen(state);
    const goOn = button(".primary", "Continue", () => page.navigate(() => page.move("next")));
    return notice("This call has been withdrawn", goOn);
  },

  finished({ code, link, more }) {
    return notice(
      "Thank you",
      element("p.lead", {}, "You have finished, and all your answers are saved."),
      code && [element("p", {}, "Your completion code is"), element("p.code", {}, code)],
      element(
        "div.buttons",
        {},
        link && element("a.button.primary", { href: link, rel: "noreferrer" }, "Complete the study"),
        more && button("", "Rate more calls", () => start(true)),
      ),
      !link && element("p.aside", {}, `${code ? "Copy it to the site that sent you. Then you" : "You"} can close this page.`),
    );
  },

  refused({ message, unsaved }) {
    const lost = unsaved > 0 && element("p.problem", {}, "Your latest answers were not saved.");
    return notice("This page is not available", element("p", {}, message), lost);
  },
};
