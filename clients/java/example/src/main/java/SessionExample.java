import io.compactor.sdk.Compactor;
import io.compactor.sdk.CompactorException;
import io.compactor.sdk.Context;
import io.compactor.sdk.EventOptions;
import io.compactor.sdk.ForkOptions;
import io.compactor.sdk.Format;
import io.compactor.sdk.Session;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Keeps a conversation in the service. It needs only a running {@code compactor dev}. */
public final class SessionExample {
    private SessionExample() {}

    public static void main(String[] args) {
        Compactor compactor = Compactor.fromEnv();
        Session session = compactor.session("example-" + UUID.randomUUID());
        Context context = session.append(List.of(Map.of("role", "user", "content", "The key is under the mat.")));

        session.append(
                List.of(Map.of("role", "assistant", "content", "Noted.")),
                new EventOptions().policy(Map.of("context_window", 2000, "summarizer", "local")));
        session.pin(context.lastSeq());
        for (int day = 1; day <= 6; day++) {
            session.append(List.of(
                    Map.of("role", "user", "content", "How was day " + day + "?"),
                    Map.of("role", "assistant", "content", "All is well. ".repeat(100))));
        }
        context = session.settledContext();
        System.out.printf("%d items take %d of %d tokens%n", context.lastSeq(), context.tokens(), context.limit());

        session.recallTools(Format.ANTHROPIC)
                .forEach(tool -> System.out.println("The model may call " + tool.get("name")));
        System.out.println(session.recall("search_history", "{\"q\": \"day 1\"}"));

        Session fork = compactor.session(session.id() + "/fork");
        session.fork(fork.id(), new ForkOptions().at(4));
        System.out.printf(
                "The fork has %d items, the key is in %d, and %d are left%n",
                fork.items(0, 100).data().size(),
                fork.search("mat").data().get(0).seq(),
                session.rewind(2).items().size());

        session.delete();
        fork.delete();
        try {
            session.context();
        } catch (CompactorException.NotFound error) {
            System.out.println(error.code());
        }
    }
}
