// Sends pi's model calls to the proxy. The models keep their own base URLs, by which pi knows each provider's quirks.
export default function (pi) {
  if (process.env.PI_COMPACTOR_MCP_URL) {
    pi.registerMcpServer?.("compactor", { url: process.env.PI_COMPACTOR_MCP_URL, exposure: "direct" });
  }
  const redirects = new Map(Object.entries(JSON.parse(process.env.PI_COMPACTOR_REDIRECTS ?? "{}")));
  const fetch = globalThis.fetch;
  globalThis.fetch = (target, options) => {
    const [, url, query] = /^([^?]*)(.*)$/s.exec(target instanceof Request ? target.url : String(target));
    if (!redirects.has(url)) {
      return fetch(target, options);
    }
    const proxied = redirects.get(url) + query;
    return fetch(target instanceof Request ? new Request(proxied, target) : proxied, options);
  };
}
