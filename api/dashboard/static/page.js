// What every page does: actions, notices, filters, and keeping itself up to date.
const notice = document.getElementById("notice");
let isCutOff = false;

function tell(text, offerSignIn = false) {
  const [words, link] = notice.children;
  words.textContent = text;
  link.hidden = !offerSignIn;
  link.search = new URLSearchParams({ next: location.pathname + location.search });
  notice.hidden = false;
}

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.request.method !== "GET") ctx.request.headers["Benchyard-Key"] = localStorage.getItem("key") ?? "";
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  const { status, headers } = ctx.response;
  if (status === 401) {
    tell("That needs a new sign-in.", true);
  } else if (status >= 400) {
    const isProblem = headers.get("Content-Type") === "application/problem+json";
    tell(isProblem ? JSON.parse(ctx.text).detail : `The service answered ${status}.`);
  } else if (ctx.sourceElement.id === "sign-out") {
    localStorage.removeItem("key");
  } else if (headers.has("Benchyard-Seen")) {
    seen = headers.get("Benchyard-Seen");
    busy = Number(headers.get("Benchyard-CPU-Seconds"));
  }
  if (status < 400 && isCutOff) {
    isCutOff = false;
    notice.hidden = true;
  }
});

document.addEventListener("htmx:error", () => {
  isCutOff = true;
  tell("The service does not answer, so this page may be out of date.");
});

document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  showLocalTimes();
  if (ctx.sourceEvent?.type === "submit") document.querySelector("[aria-invalid]")?.focus();
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "theme") {
    const root = document.documentElement;
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
    document.dispatchEvent(new Event("theme"));
  } else if (target.matches("[data-copy]")) {
    getSelection().selectAllChildren(target.previousElementSibling);
    // The clipboard API needs HTTPS or localhost. Elsewhere the text is at least selected.
    navigator.clipboard?.writeText(target.previousElementSibling.textContent).then(() => (target.textContent = "Copied"));
  } else if (target.matches("#notice button")) {
    notice.hidden = true;
  } else if (target.dataset.href) {
    location.assign(target.dataset.href);
  }
});

// A choice by pointer applies at once. With the keyboard, each arrow would be a new page.
let isTyping = false;
document.addEventListener("pointerdown", () => (isTyping = false));
document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select") && !isTyping) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  isTyping = true;
  const search = document.querySelector("[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// The service may share its cores with a measurement. So a page asks again only while it is
// looked at, and waits a hundred times the CPU time of the last answer.
const IDLE_FOR_EACH_BUSY = 100;
const LONGEST_WAIT_SECONDS = 60;
let seen = "";
let busy = 0;

async function keepUpToDate() {
  for (let seconds; (seconds = document.getElementById("live")?.dataset.seconds); ) {
    const wait = 1000 * Math.min(Math.max(seconds, IDLE_FOR_EACH_BUSY * busy), LONGEST_WAIT_SECONDS);
    await new Promise((wake) => setTimeout(wake, wait));
    while (document.hidden) {
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    }
    if (document.activeElement.matches("#live :is(input, select, textarea)")) continue;
    const headers = { "Benchyard-Seen": seen };
    await htmx.ajax("GET", location.pathname + location.search, { target: "#live", select: "#live", swap: "outerMorph", headers });
  }
}

// A form that is checked as it is filled in keeps its state in the URL.
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
  if (ctx.sourceElement.matches("[data-keeps-url]")) history.replaceState(null, "", ctx.request.action);
});

for (const list of document.querySelectorAll("datalist#zones")) {
  list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
}

keepUpToDate();
