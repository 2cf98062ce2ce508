// Calls `footfall setup`. The token comes after the # of the address, and is kept for this tab.

const TIMEOUT_MS = 40_000;

if (location.hash) {
  sessionStorage.token = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

export async function call(method, path, body) {
  let response, answer;
  try {
    response = await fetch(`api/${path}`, {
      method,
      headers: { Authorization: `Bearer ${sessionStorage.token ?? ""}` },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    answer = response.ok ? await response.json() : await response.json().catch(() => ({}));
  } catch {
    throw new Error("The device does not answer. If footfall setup has stopped, start it again.");
  }
  if (!response.ok) throw new Error(answer.error ?? `The device refused: ${response.statusText}`);
  return answer;
}

// Runs a job for ever, with a rest after each run, and not while the page is hidden.
export async function repeat(job, rest_ms, failed) {
  for (;;) {
    const failure = document.hidden ? null : await job().then(() => null, (error) => error);
    if (failure) failed(failure);
    await new Promise((resolve) => setTimeout(resolve, failure ? 1000 : rest_ms));
  }
}
