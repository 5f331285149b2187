package io.compactor.topology;

/** The topics that {@code topology/topics.yaml} describes. */
public enum Topic {
    EVENTS("conversation-events"),
    REQUESTS("compaction-requests"),
    RESULTS("compaction-results"),
    WINDOWS("compacted-windows"),
    REJECTED("rejected-events"),
    COMMANDS("compactor-commands"),
    /** Kafka Streams derives this name from the application id and the store's name. */
    CHANGELOG("compactor-sessions-changelog");

    private final String baseName;

    Topic(String baseName) {
        this.baseName = baseName;
    }

    String baseName() {
        return baseName;
    }
}
