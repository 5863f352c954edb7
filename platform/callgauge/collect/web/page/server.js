// Talks to the server. Every request can be repeated safely, so each is retried until it gets an answer.

const PATIENCE_MS = 15_000;
const LONGEST_WAIT_MS = 4_000;
const WORTH_RETRYING = [408, 425, 429];

class Refusal extends Error {
  constructor(message, status) {
    super(message);
    // The request itself was wrong. Otherwise the session has ended, or is not this visitor's.
    this.invalid = status === 422 || status === 413;
  }
}

const server = {
  failing: 0,
  clockOffset: 0,

  address(path) {
    return `${location.pathname}/${path}${location.search}`;
  },

  // Throws a Refusal if the server says no, and any other error if trying again may help.
  async once(path, body = {}) {
    const response = await fetch(this.address(path), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.status >= 500 || WORTH_RETRYING.includes(response.status)) throw new Error("Try again.");
    // Only callgauge's own reply counts: a proxy or a hotel's network may answer in its place.
    const reply = response.status === 401 ? { refusal: "Please reload, and sign in." } : await response.json();
    if (reply.refusal) throw new Refusal(reply.refusal, response.status);
    if (!reply.now) throw new Error("Try again.");
    this.clockOffset = reply.now - Date.now();
    return reply;
  },

  async ask(path, body) {
    let failed = false;
    try {
      for (let wait = 250; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
        try {
          return await this.once(path, body);
        } catch (error) {
          if (error instanceof Refusal) throw error;
        }
        if (!failed) this.failing += 1;
        failed = true;
        page.update();
        await sleep(wait * (0.5 + Math.random() / 2));
      }
    } finally {
      if (failed) this.failing -= 1;
      page.update();
    }
  },
};
