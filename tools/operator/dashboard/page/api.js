/**
 * Asks the dashboard's server. It rejects with words for the operator.
 * @template T
 * @param {string} path
 * @param {Record<string, string | undefined>} [parameters]
 * @returns {Promise<T>}
 */
export async function get(path, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value !== undefined) query.set(name, value);
  const response = await fetch(`api/${path}?${query}`, { signal: AbortSignal.timeout(15_000) }).catch(() => {
    throw new Error("`spotwire dashboard` does not answer");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
