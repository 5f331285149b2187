"""Keeps a conversation in the service. It needs only a running `compactor dev`."""

import uuid

from context_compactor import Compactor, NotFoundError

SESSION_ID = f"example-{uuid.uuid4()}"

with Compactor() as compactor:
    session = compactor.session(SESSION_ID)
    context = session.append([{"role": "user", "content": "The key is under the mat."}])

    session.append([{"role": "assistant", "content": "Noted."}], policy={"context_window": 2000, "summarizer": "local"})
    session.pin([2])
    for day in range(1, 7):
        question = {"role": "user", "content": f"How was day {day}?"}
        context = session.append([question, {"role": "assistant", "content": "All is well. " * 100}])
    context = session.context(wait=True)
    print(f"{context['last_seq']} items take {context['tokens']} of {context['limit']} tokens")

    print("The model may call", *(tool["name"] for tool in session.recall_tools("anthropic")))
    print(session.recall("search_history", '{"q": "day 1"}'))

    session.fork(f"{SESSION_ID}/fork", at=4)
    fork = compactor.session(f"{SESSION_ID}/fork")
    rewound = session.rewind(2)
    found = fork.search("mat")["data"][0]["seq"]
    print(
        f"The fork has {len(fork.items()['data'])} items, the key is in {found}, and {len(rewound['items'])} are left"
    )

    for each in (session, fork):
        each.delete()
    try:
        session.context()
    except NotFoundError as error:
        print(error.code)
