// Makes each call that it gets to the provider, through the TypeScript library. A failure ends the process.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Compactor } from "../../../../clients/typescript/src/index.ts";

const fetch = new Compactor({ timeoutMs: 10_000 }).fetch();

createServer(async (request, response) => {
  const answer = await fetch(process.env.PROVIDER_URL + request.url, {
    method: "POST",
    headers: { "content-type": "application/json", "compactor-session": request.headers["compactor-session"] },
    body: await text(request),
  });
  response.writeHead(answer.status).end(await answer.text());
}).listen(Number(process.env.PORT), "127.0.0.1");
