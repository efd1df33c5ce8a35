// Going Back restores what was last typed into the controls, above a table that was made without it.
"use strict";
addEventListener("pageshow", () => {
  // The browser restores the fields just after this event.
  setTimeout(() => document.querySelectorAll("form[method=get]").forEach((form) => form.reset()));
});
