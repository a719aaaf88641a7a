// Keeps the page current. The server renders and escapes everything; this only swaps the sections that changed.
const REFRESH_MILLISECONDS = 3000;
const served = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));
const filter = document.getElementById("filter");

function applyFilter() {
  if (!filter) return;
  const words = filter.value.toLowerCase().split(/\s+/);
  const rows = [...document.querySelectorAll("[data-filtered]")];
  for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  document.getElementById("no-match").hidden = !rows.length || rows.some((row) => !row.hidden);
}

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of page.querySelectorAll("[data-live]")) {
    if (!served.has(part.id)) return location.reload();
    if (served.get(part.id) === part.innerHTML) continue;
    served.set(part.id, part.innerHTML);
    document.getElementById(part.id).replaceChildren(...part.childNodes);
  }
  applyFilter();
}

function report(isLive) {
  const connection = document.getElementById("connection");
  connection.textContent = isLive ? "Live" : "Reconnecting";
  connection.classList.toggle("stale", !isLive);
}

async function keepCurrent() {
  if (!document.hidden) await refresh().then(() => report(true), () => report(false));
  setTimeout(keepCurrent, REFRESH_MILLISECONDS);
}

filter?.addEventListener("input", applyFilter);
setTimeout(keepCurrent, REFRESH_MILLISECONDS);
