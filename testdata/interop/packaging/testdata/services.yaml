# Each document is one broker service, in the manner of a family of public compose files or manifests, and the
# clients that must and must not get in. A volume is FILE:PATH, where FILE is under files or is one of stores_test.go's.
# A client is on the host or is a neighbour; it dials "at" and must be told "told", which is by default the same.
name: no variables
ports: ["9092:9092"]
clients: [{from: host, at: "localhost:9092"}, {from: neighbour, at: "kafka:9092", told: ["192.0.2.2:9092"]}]
---
name: Apache, one listener
ports: ["9092:9092"]
environment:
  KAFKA_NODE_ID: 1
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://localhost:9092
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
clients:
  - {from: host, at: "localhost:9092"}
  # As on Kafka, a neighbour is told localhost, where it finds nothing.
  - {from: neighbour, at: "kafka:9092", told: ["localhost:9092"], onlyMetadata: true}
---
name: Apache, a mapped port and a dynamic quorum
ports: ["29092:9092"]
clusterId: q1Sh-9_ISia_zwGINzRvyQ
firstBroker: 4
environment:
  CLUSTER_ID: q1Sh-9_ISia_zwGINzRvyQ
  KAFKA_NODE_ID: 4
  KAFKA_CONTROLLER_QUORUM_BOOTSTRAP_SERVERS: kafka:9093
  KAFKA_LISTENERS: INSIDE://:19092,CONTROLLER://:9093,OUTSIDE://:9092
  KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:29092,CONTROLLER://kafka:9093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
clients: [{from: host, at: "localhost:29092"}, {from: neighbour, at: "kafka:19092"}]
---
name: Apache, SASL with a JAAS file
ports: ["9094:9094"]
volumes: ["jaas.conf:/etc/kafka/secrets/jaas.conf"]
files:
  jaas.conf: |
    // The first section is for the listener of that name.
    sasl_host.KafkaServer {
      org.apache.kafka.common.security.plain.PlainLoginModule required user_guest="guest-hunter2";
    };
    KafkaServer {
      org.apache.kafka.common.security.plain.PlainLoginModule required
        username="broker" password="broker-hunter2"
        user_app="app-hunter2";
    };
environment:
  KAFKA_LISTENERS: CONTROLLER://:29093,SASL_HOST://:9094,SASL_PLAINTEXT://:19094
  KAFKA_ADVERTISED_LISTENERS: SASL_HOST://localhost:9094,SASL_PLAINTEXT://kafka:19094
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,SASL_HOST:SASL_PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT
  KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
  KAFKA_OPTS: -Xss1m -Djava.security.auth.login.config=/etc/kafka/secrets/jaas.conf
guarded: true
clients:
  - {from: host, at: "localhost:9094", login: PLAIN guest}
  - {from: host, at: "localhost:9094", login: PLAIN app, refused: true}
  - {from: neighbour, at: "kafka:19094", login: PLAIN app}
  - {from: neighbour, at: "kafka:19094", login: PLAIN broker, refused: true}
  - {from: neighbour, at: "kafka:19094", refused: true}
---
name: Apache, SSL from the secrets directory
ports: ["9093:9093"]
volumes:
  - broker.jks:/etc/kafka/secrets/broker.jks
  - trust.jks:/etc/kafka/secrets/trust.jks
  - store-password:/etc/kafka/secrets/store-password
  - key-password:/etc/kafka/secrets/key-password
environment:
  KAFKA_LISTENERS: SSL://:9093,CONTROLLER://:29093,SSL-INSIDE://:19093
  KAFKA_ADVERTISED_LISTENERS: SSL://localhost:9093,SSL-INSIDE://kafka:19093
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: SSL:SSL,CONTROLLER:PLAINTEXT,SSL-INSIDE:SSL
  KAFKA_SSL_KEYSTORE_FILENAME: broker.jks
  KAFKA_SSL_KEYSTORE_CREDENTIALS: store-password
  KAFKA_SSL_KEY_CREDENTIALS: key-password
  KAFKA_SSL_TRUSTSTORE_FILENAME: trust.jks
  KAFKA_SSL_TRUSTSTORE_CREDENTIALS: store-password
  KAFKA_SSL_CLIENT_AUTH: required
  KAFKA_SSL_ENDPOINT_IDENTIFICATION_ALGORITHM: ""
guarded: true
clients:
  - {from: host, at: "localhost:9093", tls: mutual}
  - {from: neighbour, at: "kafka:19093", tls: mutual}
  - {from: neighbour, at: "kafka:19093", tls: anonymous, refused: true}
  - {from: host, at: "localhost:9093", refused: true}
---
name: Apache, a mounted server.properties
ports: ["9092:9092"]
volumes: ["server.properties:/mnt/shared/config/server.properties", "broker.p12:/keys/broker.p12"]
files:
  server.properties: |
    advertised.listeners=HOST://localhost:9092,SSL://kafka:9093
    listener.security.protocol.map=CONTROLLER:PLAINTEXT,HOST:PLAINTEXT,SSL:SSL
    ssl.keystore.location=/keys/broker.p12
    ssl.keystore.password=store-hunter2
environment: {KAFKA_LISTENERS: "HOST://:9092,SSL://:9093,CONTROLLER://:29093"}
clients: [{from: host, at: "localhost:9092"}, {from: neighbour, at: "kafka:9093", tls: anonymous}]
---
name: Apache, three combined nodes
ports: ["29092:9092"]
environment:
  KAFKA_NODE_ID: 2
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_LISTENERS: PLAINTEXT://:19092,CONTROLLER://:9093,HOST://:9092
  KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka-2:19092,HOST://localhost:29092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,HOST:PLAINTEXT
  KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 3
# The clients are of the service that the refusal prints.
refusal: KAFKA_CONTROLLER_QUORUM_VOTERS names a quorum of 3 nodes
clients:
  - {from: host, at: "localhost:29092", told: ["localhost:29092", "localhost:29093", "localhost:29094"]}
  - {from: neighbour, at: "kafka-3:19092", told: ["kafka-1:19092", "kafka-2:19093", "kafka-3:19094"]}
---
name: Apache, a controller on its own
environment: {KAFKA_PROCESS_ROLES: controller, KAFKA_LISTENERS: "CONTROLLER://:9093", KAFKA_CONTROLLER_QUORUM_VOTERS: "1@kafka:9093"}
refusal: KAFKA_PROCESS_ROLES makes this node a controller
---
name: Confluent, a listener on the service's name
ports: ["9092:9092"]
environment:
  KAFKA_LISTENERS: PLAINTEXT://kafka:29092,CONTROLLER://kafka:29093,PLAINTEXT_HOST://0.0.0.0:9092
  KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:29092,PLAINTEXT_HOST://localhost:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:29093
  KAFKA_LOG_DIRS: /tmp/logs
  KAFKA_JMX_PORT: 9101
  KAFKA_CONFLUENT_BALANCER_ENABLE: "false"
logs: ["no JVM: KAFKA_JMX_PORT", "these settings: KAFKA_CONFLUENT_BALANCER_ENABLE", "listener PLAINTEXT_HOST on 0.0.0.0:9092 advertises localhost:9092"]
clients: [{from: host, at: "localhost:9092"}, {from: neighbour, at: "kafka:29092"}]
---
name: Confluent, only advertised listeners, with ZooKeeper
ports: ["9092:9092"]
firstBroker: 1001
environment:
  KAFKA_BROKER_ID: 1001
  KAFKA_ZOOKEEPER_CONNECT: zookeeper:2181
  KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:29092,PLAINTEXT_HOST://localhost:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT
clients: [{from: host, at: "localhost:9092"}, {from: neighbour, at: "kafka:29092"}]
---
name: Confluent, an empty KAFKA_LISTENERS
environment: {KAFKA_LISTENERS: "", KAFKA_ADVERTISED_LISTENERS: "PLAINTEXT://kafka:39092"}
clients: [{from: neighbour, at: "kafka:39092"}]
---
name: Confluent, three listeners and ZooKeeper's authorizer
ports: ["9092:9092", "29092:29092"]
environment:
  KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,EXTERNAL://127.0.0.1:9092,DOCKER://localhost:29092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,EXTERNAL:PLAINTEXT,DOCKER:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
  KAFKA_AUTHORIZER_CLASS_NAME: kafka.security.authorizer.AclAuthorizer
  KAFKA_ALLOW_EVERYONE_IF_NO_ACL_FOUND: "true"
clients: [{from: host, at: "127.0.0.1:9092"}, {from: host, at: "localhost:29092"}, {from: neighbour, at: "kafka:19092"}]
---
name: Confluent, JAAS in a variable of several lines, and a token
ports: ["9092:9092"]
environment:
  KAFSIM_HTTP_TOKEN: token-hunter2
  KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:29092,SASL_HOST://localhost:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,SASL_HOST:SASL_PLAINTEXT
  KAFKA_LISTENER_NAME_SASL__HOST_SASL_ENABLED_MECHANISMS: PLAIN
  KAFKA_LISTENER_NAME_SASL__HOST_PLAIN_SASL_JAAS_CONFIG: |
    org.apache.kafka.common.security.plain.PlainLoginModule required \
      user_app="app-hunter2" \
      user_guest="guest-hunter2";
clients:
  - {from: host, at: "localhost:9092", login: PLAIN guest}
  - {from: host, at: "localhost:9092", refused: true}
  - {from: neighbour, at: "kafka:29092"}
---
name: Confluent, six listeners and PKCS12 stores
ports: ["9092:9092", "9093:9093", "9094:9094"]
firstBroker: 0
volumes:
  - broker.p12:/etc/kafka/secrets/broker.p12
  - trust.p12:/etc/kafka/secrets/trust.p12
  - store-password:/etc/kafka/secrets/store-password
  - jaas.conf:/opt/kafka/config/jaas.conf
files:
  jaas.conf: |
    KafkaServer {
      org.apache.kafka.common.security.scram.ScramLoginModule required;
      org.apache.kafka.common.security.plain.PlainLoginModule required user_app="app-hunter2";
    };
environment:
  KAFKA_BROKER_ID: 0
  KAFKA_ADVERTISED_LISTENERS: >-
    PLAINTEXT://kafka:29092,PLAINTEXT_HOST://localhost:9092,SSL://kafka:29093,SSL_HOST://localhost:9093,
    SASL_SSL://kafka:29094,SASL_SSL_HOST://localhost:9094
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,PLAINTEXT_HOST:PLAINTEXT,SSL:SSL,SSL_HOST:SSL,SASL_SSL:SASL_SSL,SASL_SSL_HOST:SASL_SSL
  KAFKA_SSL_KEYSTORE_FILENAME: broker.p12
  KAFKA_SSL_KEYSTORE_CREDENTIALS: store-password
  KAFKA_SSL_KEY_CREDENTIALS: store-password
  KAFKA_SSL_TRUSTSTORE_FILENAME: trust.p12
  KAFKA_SSL_TRUSTSTORE_CREDENTIALS: store-password
  KAFKA_SSL_CLIENT_AUTH: required
  KAFKA_SASL_ENABLED_MECHANISMS: PLAIN,SCRAM-SHA-256
  KAFKA_OPTS: -Djava.security.auth.login.config=/opt/kafka/config/jaas.conf
guarded: true
clients:
  - {from: host, at: "localhost:9092"}
  - {from: host, at: "localhost:9093", tls: mutual}
  - {from: host, at: "localhost:9093", tls: anonymous, refused: true}
  - {from: host, at: "localhost:9094", tls: anonymous, login: PLAIN app}
  - {from: neighbour, at: "kafka:29092"}
  - {from: neighbour, at: "kafka:29093", tls: mutual}
  - {from: neighbour, at: "kafka:29094", tls: anonymous, login: PLAIN app}
  - {from: neighbour, at: "kafka:29094", tls: mutual, refused: true}
---
name: Confluent, a key store with the wrong password
volumes: ["broker.jks:/keys/broker.jks"]
environment:
  KAFKA_ADVERTISED_LISTENERS: SSL://kafka:9093
  KAFKA_SSL_KEYSTORE_LOCATION: /keys/broker.jks
  KAFKA_SSL_KEYSTORE_PASSWORD: wrong-hunter2
refusal: "KAFKA_SSL_KEYSTORE_PASSWORD: ssl.keystore.password does not open /keys/broker.jks"
---
name: Confluent, Kerberos
environment: {KAFKA_ADVERTISED_LISTENERS: "SASL_PLAINTEXT://kafka:9094", KAFKA_SASL_ENABLED_MECHANISMS: GSSAPI}
refusal: 'KAFKA_SASL_ENABLED_MECHANISMS: sasl.enabled.mechanisms is "GSSAPI"'
---
name: Bitnami, no advertised host
ports: ["9092:9092"]
firstBroker: 0
clusterId: abcdefghijklmnopqrstuv
environment:
  KAFKA_KRAFT_CLUSTER_ID: abcdefghijklmnopqrstuv
  KAFKA_CFG_NODE_ID: 0
  KAFKA_CFG_PROCESS_ROLES: controller,broker
  KAFKA_CFG_CONTROLLER_QUORUM_VOTERS: 0@kafka:9093
  KAFKA_CFG_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_CFG_ADVERTISED_LISTENERS: PLAINTEXT://:9092
  KAFKA_CFG_CONTROLLER_LISTENER_NAMES: CONTROLLER
clients: [{from: host, at: "localhost:9092"}, {from: neighbour, at: "kafka:9092", told: ["192.0.2.2:9092"]}]
---
name: Bitnami, an external listener
ports: ["9094:9094"]
environment:
  ALLOW_PLAINTEXT_LISTENER: "yes"
  KAFKA_CFG_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093,EXTERNAL://:9094
  KAFKA_CFG_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092,EXTERNAL://localhost:9094
  KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,EXTERNAL:PLAINTEXT,PLAINTEXT:PLAINTEXT
clients: [{from: host, at: "localhost:9094"}, {from: neighbour, at: "kafka:9092"}]
---
name: Bitnami, client users
ports: ["9092:9092", "9093:9093"]
environment:
  KAFKA_CFG_LISTENERS: CONTROLLER://:9094,OPEN://:9092,SASL://:9093
  KAFKA_CFG_ADVERTISED_LISTENERS: OPEN://localhost:9092,SASL://localhost:9093
  KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,OPEN:PLAINTEXT,SASL:SASL_PLAINTEXT
  KAFKA_CLIENT_USERS: app,guest
  KAFKA_CLIENT_PASSWORDS: app-hunter2,guest-hunter2
guarded: true
clients:
  - {from: host, at: "localhost:9092"}
  - {from: host, at: "localhost:9093", login: PLAIN app}
  - {from: host, at: "localhost:9093", login: SCRAM-SHA-512 guest}
  - {from: host, at: "localhost:9093", login: SCRAM-SHA-512 broker, refused: true}
---
name: Bitnami, SASL_SSL with JKS stores under their fixed names
volumes: ["broker.p12:/opt/bitnami/kafka/config/certs/kafka.keystore.jks", "trust.jks:/opt/bitnami/kafka/config/certs/kafka.truststore.jks"]
environment:
  KAFKA_CFG_LISTENERS: SASL_SSL://:9092,CONTROLLER://:9093
  KAFKA_CFG_ADVERTISED_LISTENERS: SASL_SSL://kafka:9092
  KAFKA_CFG_LISTENER_NAME_SASL_SSL_SSL_CLIENT_AUTH: required
  KAFKA_CLIENT_USERS: app
  KAFKA_CLIENT_PASSWORDS: app-hunter2
  KAFKA_CERTIFICATE_PASSWORD: store-hunter2
guarded: true
clients:
  - {from: neighbour, at: "kafka:9092", tls: mutual, login: SCRAM-SHA-512 app}
  - {from: neighbour, at: "kafka:9092", tls: anonymous, login: SCRAM-SHA-512 app, refused: true}
---
name: Bitnami, PEM files
volumes:
  - broker.pem:/bitnami/kafka/config/certs/kafka.keystore.pem
  - broker.key:/bitnami/kafka/config/certs/kafka.keystore.key
  - ca.pem:/bitnami/kafka/config/certs/kafka.truststore.pem
environment:
  KAFKA_CFG_LISTENERS: SSL://:9092,OPTIONAL://:9094
  KAFKA_CFG_ADVERTISED_LISTENERS: SSL://kafka:9092,OPTIONAL://kafka:9094
  KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP: SSL:SSL,OPTIONAL:SSL
  KAFKA_TLS_TYPE: PEM
  KAFKA_TLS_OPTIONAL_CLIENT_AUTH: requested
guarded: true
clients:
  - {from: neighbour, at: "kafka:9092", tls: mutual}
  - {from: neighbour, at: "kafka:9092", tls: anonymous, refused: true}
  - {from: neighbour, at: "kafka:9094", tls: anonymous}
---
name: wurstmeister, a host name and topics
ports: ["19092:9092"]
environment:
  KAFKA_ADVERTISED_HOST_NAME: 127.0.0.1
  KAFKA_ADVERTISED_PORT: 19092
  KAFKA_BROKER_ID: -1
  KAFKA_CREATE_TOPICS: "payments:3:1, users:1:1:compact"
topics: {payments: 3, users: 1}
clients: [{from: host, at: "127.0.0.1:19092"}]
---
name: a password from a provider
volumes: ["users.properties:/run/secrets/users.properties"]
files: {users.properties: "guest=guest-hunter2\n"}
environment:
  APP_PASSWORD: app-hunter2
  PARTITIONS: 2
  KAFKA_CONFIG_PROVIDERS: env,file
  KAFKA_CONFIG_PROVIDERS_ENV_CLASS: org.apache.kafka.common.config.provider.EnvVarConfigProvider
  KAFKA_CONFIG_PROVIDERS_FILE_CLASS: org.apache.kafka.common.config.provider.FileConfigProvider
  KAFKA_NUM_PARTITIONS: ${env:PARTITIONS}
  KAFKA_CREATE_TOPICS: payments
  KAFKA_ADVERTISED_LISTENERS: APPS://kafka:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: APPS:SASL_PLAINTEXT
  KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
  KAFKA_LISTENER_NAME_APPS_PLAIN_SASL_JAAS_CONFIG: >-
    org.apache.kafka.common.security.plain.PlainLoginModule required
    user_app="${env:APP_PASSWORD}" user_guest="${file:/run/secrets/users.properties:guest}";
topics: {payments: 2}
guarded: true
clients: [{from: neighbour, at: "kafka:9092", login: PLAIN app}, {from: neighbour, at: "kafka:9092", login: PLAIN guest}]
---
# In the manifests, the host stands for a pod on another node: it is no neighbour.
name: Kubernetes, a Deployment among Services
environment:
  KUBERNETES_SERVICE_HOST: 192.0.2.200
  KAFKA_SERVICE_HOST: 192.0.2.201
  KAFKA_PORT: tcp://192.0.2.201:9092
  KAFKA_PORT_9092_TCP_PORT: 9092
  KAFSIM_PORT: tcp://192.0.2.202:9092
  KAFSIM_HTTP_PORT: tcp://192.0.2.203:9080
  KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
  KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
clients: [{from: host, at: "kafka:9092"}, {from: neighbour, at: "192.0.2.2:9092", told: ["kafka:9092"]}]
---
name: Kubernetes, a StatefulSet that listens on the pod's address
firstBroker: 0
environment:
  KUBERNETES_SERVICE_HOST: 192.0.2.200
  KAFSIM_HTTP_PORT: 9180
  KAFKA_NODE_ID: 0
  KAFKA_LISTENERS: PODS://192.0.2.2:9092,CONTROLLER://:9093,NODEPORT://:9094
  KAFKA_ADVERTISED_LISTENERS: PODS://kafka-1:9092,NODEPORT://localhost:30094
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PODS:PLAINTEXT,NODEPORT:PLAINTEXT
ports: ["30094:9094"]
clients: [{from: neighbour, at: "kafka-1:9092"}, {from: host, at: "localhost:30094"}]
---
name: Kubernetes, Bitnami with nothing advertised
environment: {KUBERNETES_SERVICE_HOST: 192.0.2.200, KAFKA_CFG_LISTENERS: "PLAINTEXT://:9092,CONTROLLER://:9093"}
clients: [{from: host, at: "kafka:9092", told: ["192.0.2.2:9092"]}]
