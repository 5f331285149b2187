package io.compactor.session;

import static io.compactor.session.Talk.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.compactor.records.Context;
import io.compactor.records.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.Test;

class FollowingTest {
    private final Talk talk = new Talk("anthropic", "", Limits.DEFAULT);
    private final List<Character> reads = new ArrayList<>();
    private final Follower follower = new Follower(new SessionReader(new CountingStore()), null);

    @Test
    void aReaderThatFollowsACursorHasOnlyTheNewItemsRead() {
        follower.catchUpWith(talk.turns(10));
        reads.clear();

        Context news = follower.catchUpWith(talk.turns(1));

        assertThat(news.itemsFrom()).isEqualTo(20);
        assertThat(reads).containsExactly('H', 'i', 'i');
    }

    @Test
    void aCallIdThatAForgottenItemUsedIsStillMadeUnique() {
        Context news = null;
        for (int i = 0; i < 2; i++) {
            news = follower.catchUpWith(talk.append(
                    talk.user(3),
                    json("{'role':'assistant','content':[{'type':'tool_use','id':'t','name':'f','input':{}}]}"),
                    json("{'role':'user','content':[{'type':'tool_result','tool_use_id':'t','content':'ok'}]}")));
        }

        assertThat(news.itemsFrom()).isEqualTo(3);
        assertThat(news.items().toString()).contains("t_2");
    }

    @Test
    void aCitationOfAForgottenDocumentStays() {
        follower.catchUpWith(
                talk.append(
                        json(
                                "{'role':'user','content':[{'type':'document','source':{'type':'text','media_type':'text/plain','data':'Grass is green.'}}]}")));

        Context news = follower.catchUpWith(
                talk.append(
                        json(
                                "{'role':'assistant','content':[{'type':'text','text':'Green.','citations':[{'type':'char_location','document_index':0,'cited_text':'Grass','start_char_index':0,'end_char_index':5}]}]}")));

        assertThat(news.itemsFrom()).isEqualTo(1);
        assertThat(news.items().toString()).contains("document_index");
    }

    private final class CountingStore implements StoreReader {
        @Override
        public byte[] get(byte[] key) {
            reads.add((char) key[0]);
            return talk.store.get(key);
        }

        @Override
        public void scan(byte[] from, byte[] until, BiPredicate<byte[], byte[]> visitor) {}
    }
}
