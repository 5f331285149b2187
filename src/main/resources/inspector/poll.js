// Keeps a view up to date. All its reads go through one loop, so whatever failed is tried again.
import { h } from './dom.js';

const SHORTEST_PAUSE_MILLIS = 1000;
const LONGEST_PAUSE_MILLIS = 30_000;

/**
 * Runs `refresh` while the tab is visible, from the first `wake` on, and at once after each. `alert` shows its
 * failure. A refresh that reads much runs less often.
 */
export function poll(signal, refresh) {
  const alert = h('p', { class: 'alert trouble', role: 'alert' });
  let woken = false;
  let resume = loop;

  async function attempt() {
    const started = performance.now();
    let trouble = '';
    try {
      await refresh();
    } catch (error) {
      trouble = error.message;
    }
    if (alert.textContent !== trouble) alert.textContent = trouble;
    return trouble ? 0 : performance.now() - started;
  }

  async function loop() {
    resume = () => {};
    while (!signal.aborted) {
      const due = woken || !document.hidden;
      woken = false;
      const took = due ? await attempt() : 0;
      if (woken) continue;
      await new Promise((resolve) => {
        resume = resolve;
        setTimeout(resolve, Math.min(LONGEST_PAUSE_MILLIS, Math.max(SHORTEST_PAUSE_MILLIS, 2 * took)));
      });
    }
  }

  function wake() {
    woken = true;
    resume();
  }
  return { alert, wake };
}
