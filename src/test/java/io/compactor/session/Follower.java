package io.compactor.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Context;
import io.compactor.session.query.FollowedViews;
import io.compactor.transcript.RawJson;
import java.util.ArrayList;
import java.util.List;

/** A reader that asks only for what is new, and keeps a copy of the context. */
final class Follower {
    private final SessionReader reader;
    private final String model;
    private final FollowedViews views = new FollowedViews();
    private final List<RawJson> items = new ArrayList<>();
    private final List<Long> seqs = new ArrayList<>();
    private String cursor = "";

    Follower(SessionReader reader, String model) {
        this.reader = reader;
        this.model = model;
    }

    /** Returns what it got, and fails unless that makes its copy the {@code whole}. */
    Context catchUpWith(Context whole) {
        Context news = reader.context(whole.sessionId(), model, cursor, views).orElseThrow();
        items.subList(news.itemsFrom(), items.size()).clear();
        seqs.subList(news.itemsFrom(), seqs.size()).clear();
        items.addAll(news.items());
        seqs.addAll(news.seqs());
        cursor = news.cursor();
        assertThat(items).isEqualTo(whole.items());
        assertThat(seqs).isEqualTo(whole.seqs());
        assertThat(cursor).isEqualTo(whole.cursor());
        assertThat(news.tokens()).isEqualTo(whole.tokens());
        return news;
    }
}
