# Short timeouts, so that Kafka notices a dead or lagging broker in seconds.
brokers 3
racks a b c
set replica.lag.time.max.ms=6000 replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector

define state topic isr
  DescribeTopicPartitions Topic=$topic until={ISR=$isr}
end
