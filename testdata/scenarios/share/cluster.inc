# One broker that can serve share groups, with short heartbeats, locks and sessions allowed.
set share.coordinator.state.topic.num.partitions=1 share.coordinator.state.topic.replication.factor=1 share.coordinator.state.topic.min.isr=1
set group.share.assignment.interval.ms=0 group.share.heartbeat.interval.ms=200 group.share.min.heartbeat.interval.ms=200
set group.share.min.record.lock.duration.ms=1000 group.share.min.session.timeout.ms=1000 log.cleaner.backoff.ms=200
