# The service's topics. Start-up creates and checks them from this file, and `./compactor topics` prints them with the
# values that a configuration gives. `topics.prefix` goes before each name.
#
#   ${max_record_bytes}   the setting limits.max_record_bytes
#   ${erase_within*N/M}   that share of the setting erase_within, in milliseconds
#   fixed_partitions      the topic must have exactly topics.partitions partitions

all:
  max.message.bytes: ${max_record_bytes}
  # Retention follows the broker's clock, whatever time a producer claims.
  message.timestamp.type: LogAppendTime
  # Kafka deletes and compacts whole segments, and only closed ones.
  segment.ms: ${erase_within*1/8}

by_cleanup_policy:
  delete:
    retention.ms: ${erase_within*3/4}
  compact:
    min.compaction.lag.ms: 0
    max.compaction.lag.ms: ${erase_within*1/4}
    # A tombstone holds no text. It outlives the local state that an instance may come back with.
    delete.retention.ms: ${erase_within*1/2}

topics:
  conversation-events:
    cleanup.policy: delete
  compaction-requests:
    cleanup.policy: delete
  compaction-results:
    cleanup.policy: delete
  compacted-windows:
    cleanup.policy: compact
    fixed_partitions: true
  rejected-events:
    cleanup.policy: delete

  # Internal: events and results, re-keyed so that each session reaches one task.
  compactor-commands:
    cleanup.policy: delete
    fixed_partitions: true
  # Internal: the store, from which RocksDB is restored.
  compactor-sessions-changelog:
    cleanup.policy: compact
    fixed_partitions: true
