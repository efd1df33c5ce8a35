// Conveniences; every page works without them.
"use strict";

const parse = async (reply) => new DOMParser().parseFromString(await reply.text(), "text/html");

// A double click sends a form once. Going back to the page makes its forms usable again.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || form.hasAttribute("data-in-place")) return;
  if (form.hasAttribute("aria-busy")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  setTimeout(() => form.removeAttribute("aria-busy"), 10000); // in case the visitor stops the page from loading
});
addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
});

// A form with files is sent from here, so that the files are still chosen after a check, a preview or a refusal.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.hasAttribute("data-in-place")) return;
  event.preventDefault();
  if (form.hasAttribute("aria-busy")) return;
  const body = new FormData(form, event.submitter);
  form.setAttribute("aria-busy", "true");
  // What an earlier request was told must not stand above this one's answer.
  for (const old of document.querySelectorAll("#outcome, main > .notice")) old.remove();
  let outcome;
  try {
    const reply = await fetch(form.getAttribute("action"), { method: "POST", body, headers: { "X-In-Place": "1" } });
    if (reply.status === 204) {
      form.removeAttribute("aria-busy");
      scrollTo(0, 0); // where the outcome will stand; a browser keeps its place if the address is the same
      return location.assign(reply.headers.get("Location"));
    }
    const page = await parse(reply);
    const signedOut = reply.redirected && "You are signed out. Sign in again in another tab, then reload this one.";
    const cause = signedOut || page.querySelector(".notice.error")?.textContent;
    outcome = page.getElementById("outcome") ?? failure(cause || `The server answered ${reply.status}.`);
  } catch {
    outcome = failure("No answer came. If the file changed since you chose it, choose it again; then try once more.");
  }
  form.removeAttribute("aria-busy");
  // A field that the outcome names may be folded away.
  for (const field of form.querySelectorAll("details [data-named]")) {
    if (outcome.textContent.includes(field.dataset.named)) field.closest("details").open = true;
  }
  form.append(outcome);
  outcome.focus();
  outcome.scrollIntoView({ block: "nearest" });
});

function failure(cause) {
  const notice = document.createElement("p");
  return Object.assign(notice, { id: "outcome", className: "notice error", role: "alert", tabIndex: -1, textContent: cause });
}

// While an element with data-live is on the page, the parts that it names are fetched again.
async function refresh(wait) {
  const live = [...document.querySelectorAll("[data-live]")];
  if (!live.length) return;
  try {
    const reply = document.hidden ? null : await fetch(live[0].dataset.from);
    if (reply?.redirected) return;
    if (reply?.ok) {
      const page = await parse(reply);
      for (const selector of live.flatMap((each) => each.dataset.live.split(","))) {
        const [shown, fresh] = [document, page].map((each) => each.querySelector(selector));
        const inUse = shown?.querySelector("details[open]");
        if (shown && fresh && !inUse && fresh.textContent !== shown.textContent) shown.replaceWith(fresh);
      }
    }
  } catch {
    // The server may be restarting; the next round tries again.
  }
  setTimeout(refresh, wait, Math.min(wait * 1.2, 5000));
}
setTimeout(refresh, 500, 700);
