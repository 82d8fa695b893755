// Conveniences only: every page works without this file.
document.documentElement.classList.add("js");

function moveRow(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const current = rows.indexOf(document.activeElement.closest("[data-row]"));
  const row = rows[Math.max(0, Math.min(rows.length - 1, current + step))];
  if (!row) return;
  const target = row.querySelector("a") ?? Object.assign(row, { tabIndex: -1 });
  target.focus();
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea, select, input:not([type=checkbox])");
  if (field && event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.querySelector("button").click();
  if (field && event.key === "Escape") field.blur();
  if (field || event.ctrlKey || event.metaKey || event.altKey) return;

  const bound = [...document.querySelectorAll("[data-key]")].find((e) => e.dataset.key === event.key);
  if (bound?.matches("input")) bound.focus();
  else if (bound) bound.click();
  else if (event.key === "j") moveRow(1);
  else if (event.key === "k") moveRow(-1);
  else if (event.key === "x") event.target.closest("[data-row]")?.querySelector("[type=checkbox]")?.click();
  else return;
  event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  if (target.matches("[data-all]")) {
    for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
  }
  if (target.matches("[data-copy]")) {
    const text = target.previousElementSibling;
    getSelection().selectAllChildren(text);
    // Browsers offer the clipboard only over HTTPS and on localhost.
    const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
    target.textContent = copied ? "Copied" : "Press Ctrl+C";
  }
});

// Finds goroutines in a dump that was not stored: by number, by a pasted header, or by any words.
for (const list of document.querySelectorAll("[data-goroutines]")) {
  const plain = (text) => text.toLowerCase().replace(/\(\*|\)/g, "");
  list.querySelector("input").addEventListener("input", ({ target }) => {
    const words = plain(target.value.trim());
    const number = words.match(/^#?(\d+)$|\bgoroutine #?(\d+)\b/)?.slice(1).join("");
    for (const stack of list.querySelectorAll("details")) {
      const numbers = stack.querySelector("[data-numbers]")?.textContent.split(" ") ?? [];
      stack.hidden = number ? !numbers.includes(number) : !plain(stack.textContent).includes(words);
      stack.open = Boolean(number) && !stack.hidden;
    }
  });
}

// A link to one of them opens it, whatever the search has hidden.
addEventListener("hashchange", () => {
  const stack = document.getElementById(location.hash.slice(1))?.closest("[data-goroutines] details");
  if (stack) Object.assign(stack, { hidden: false, open: true }).scrollIntoView();
});

// A second drop adds to the first.
function addFiles(input, files) {
  const all = new DataTransfer();
  const same = (a, b) => a.name === b.name && a.size === b.size && a.lastModified === b.lastModified;
  const earlier = [...input.files].filter((a) => ![...files].some((b) => same(a, b)));
  for (const file of [...earlier, ...files]) all.items.add(file);
  input.files = all.files;
}

const dropForm = document.querySelector("[data-drop]");
if (dropForm) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      dropForm.classList.toggle("dropping", type === "dragover");
      if (type === "drop") addFiles(dropForm.elements.file, event.dataTransfer.files);
    });
  }
}

// The server cannot send back a form that is too large for it to read, so it is not sent.
dropForm?.addEventListener("submit", (event) => {
  const { text, file } = dropForm.elements;
  const sent = [...new FormData(dropForm).values()].map((value) => value.size === undefined ? value.replace(/\r?\n/g, "\r\n") : value);
  const limit = Number(dropForm.dataset.limit), framing = 200 * sent.length;
  if (new Blob(sent).size + framing <= limit) return;
  event.preventDefault();
  const notice = document.querySelector("[role=alert]") ?? Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
  const advice = dropForm.elements["signed-in"] ? "" : ", or sign in first";
  notice.textContent = `This is over the limit of ${limit >> 20} MiB, so it was not sent. Keep only the log's end, where the crash is${advice}.`;
  dropForm.before(notice);
  (file.files.length ? file : text).focus();
  notice.scrollIntoView({ block: "nearest" });
});

// Back cannot return to the answer to a POST. So such a page takes the place in history of the one that it
// stands in for, along with what its form holds.
{
  const fieldsOf = (form) => [...form.elements].filter((e) => e.name && !e.matches("button, [type=hidden], [type=file], [type=password]"));
  const pathOf = (form) => new URL(form.getAttribute("action") ?? "", location).pathname;
  const keyOf = (form, e) => [pathOf(form), form.elements.destination?.value, e.name, e.matches("[type=checkbox], [type=radio]") && e.value].join();
  const eachField = (path, visit) => [...document.forms].filter((f) => pathOf(f) === path).forEach((f) => fieldsOf(f).forEach((e) => visit(e, keyOf(f, e))));
  const address = document.querySelector("main").dataset.standsInFor;
  const path = address ? location.pathname : history.state?.path;
  const remember = () => {
    const typed = {};
    eachField(path, (e, key) => { typed[key] = { value: e.value, checked: e.checked }; });
    history.replaceState({ path, typed }, "", address || location.href);
  };
  if (address) remember();
  else if (path) eachField(path, (e, key) => Object.assign(e, history.state.typed[key]));
  if (path) document.addEventListener("change", remember);
}

// An empty project's page shows its first crash.
const awaited = document.querySelector("[data-await]");
if (awaited) {
  const asking = setInterval(async () => {
    if (document.hidden) return;
    const answer = await fetch(awaited.dataset.await).catch(() => null); // the server may be restarting
    if (answer?.status < 500 && !answer.ok) clearInterval(asking);
    if (answer?.ok && (await answer.json()).items.length > 0) location.reload();
  }, 2000);
}

// A browser may keep a page whole for Back, whatever its headers say, and its reader may have signed out since.
if (document.querySelector("form[action='/signout']")) {
  addEventListener("pagehide", (event) => { document.body.hidden = event.persisted; });
  addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });
}
