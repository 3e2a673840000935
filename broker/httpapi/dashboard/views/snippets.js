// How each client is told to reach a listener. Secrets are never known here, and stand as words in capitals.

/** @typedef {Record<string, string | false | undefined>} Settings those with no value are left out */
/** @typedef {ReturnType<typeof security>} Security */

/**
 * @param {Listener} listener
 * @param {Connection} connection
 * @param {string} registry
 * @returns {Record<string, string>} by the client's name
 */
export function snippets(listener, connection, registry) {
  const { bootstrap } = listener;
  const secured = security(listener, connection);
  const forC = entries(librdkafkaSettings(secured));
  const forJava = entries(javaSettings(secured));
  return {
    kcat: [`kcat -L -b ${word(bootstrap)}`, ...forC.map(([name, value]) => `-X ${word(`${name}=${value}`)}`)].join(
      " \\\n  ",
    ),
    Java: properties([["bootstrap.servers", bootstrap], ...forJava, ["schema.registry.url", registry]]),
    Spring: properties([
      ["spring.kafka.bootstrap-servers", bootstrap],
      ...[...forJava, ["schema.registry.url", registry]].map(([name, value]) => [
        `spring.kafka.properties.${name}`,
        value,
      ]),
    ]),
    Python: [
      "producer = confluent_kafka.Producer({",
      ...[["bootstrap.servers", bootstrap], ...forC].map(([name, value]) => `    "${name}": ${JSON.stringify(value)},`),
      "})",
    ].join("\n"),
    Node: kafkaJS(bootstrap, secured),
    Shell: Object.entries({ KAFKA_BOOTSTRAP_SERVERS: bootstrap, SCHEMA_REGISTRY_URL: registry, KAFSIM_URL: registry })
      .map(([name, value]) => `export ${name}=${word(value)}`)
      .join("\n"),
  };
}

/**
 * @param {Listener} listener
 * @param {Connection} connection
 */
function security({ protocol, mechanisms, clientCertificate }, { users, caFile }) {
  const mechanism = protocol.startsWith("SASL") && (mechanisms.find((m) => m !== "OAUTHBEARER") ?? mechanisms[0]);
  const oauth = mechanism === "OAUTHBEARER";
  return {
    protocol: protocol !== "PLAINTEXT" && protocol,
    ca: protocol.endsWith("SSL") && (caFile ?? "CA_FILE"),
    certificate: clientCertificate,
    mechanism,
    oauth,
    user: mechanism && !oauth && (users[0] ?? "USER"),
  };
}

/** @type {(s: Security) => Settings} */
const librdkafkaSettings = (s) => ({
  "security.protocol": s.protocol,
  "ssl.ca.location": s.ca,
  "ssl.certificate.location": s.certificate && "CERTIFICATE_FILE",
  "ssl.key.location": s.certificate && "KEY_FILE",
  "sasl.mechanism": s.mechanism,
  "sasl.username": s.user,
  "sasl.password": s.user && "PASSWORD",
  "sasl.oauthbearer.method": s.oauth && "oidc",
  "sasl.oauthbearer.token.endpoint.url": s.oauth && "TOKEN_URL",
  "sasl.oauthbearer.client.id": s.oauth && "CLIENT_ID",
  "sasl.oauthbearer.client.secret": s.oauth && "SECRET",
});

/** @type {(s: Security) => Settings} */
function javaSettings(s) {
  const security = "org.apache.kafka.common.security";
  const module = s.mechanism === "PLAIN" ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
  const login = s.oauth
    ? `oauthbearer.OAuthBearerLoginModule required clientId="CLIENT_ID" clientSecret="SECRET"`
    : `${module} required username=${JSON.stringify(s.user)} password="PASSWORD"`;
  return {
    "security.protocol": s.protocol,
    "ssl.truststore.type": s.ca && "PEM",
    "ssl.truststore.location": s.ca,
    "ssl.keystore.type": s.certificate && "PEM",
    "ssl.keystore.location": s.certificate && "KEY_AND_CERTIFICATE_FILE",
    "sasl.mechanism": s.mechanism,
    "sasl.jaas.config": s.mechanism && `${security}.${login};`,
    "sasl.login.callback.handler.class": s.oauth && `${security}.oauthbearer.OAuthBearerLoginCallbackHandler`,
    "sasl.oauthbearer.token.endpoint.url": s.oauth && "TOKEN_URL",
  };
}

/**
 * @param {string} bootstrap
 * @param {Security} s
 */
function kafkaJS(bootstrap, s) {
  const quote = JSON.stringify;
  const identity = s.certificate ? `, cert: readFileSync("CERTIFICATE_FILE"), key: readFileSync("KEY_FILE")` : "";
  const login = s.oauth
    ? `oauthBearerProvider: async () => ({ value: "TOKEN" })`
    : `username: ${quote(s.user)}, password: "PASSWORD"`;
  const lines = [
    "const kafka = new Kafka({",
    `  brokers: ${quote(bootstrap.split(","))},`,
    s.ca && `  ssl: { ca: readFileSync(${quote(s.ca)})${identity} },`,
    s.mechanism && `  sasl: { mechanism: ${quote(s.mechanism.toLowerCase())}, ${login} },`,
    "});",
  ];
  return lines.filter(Boolean).join("\n");
}

/** @param {Settings} settings */
const entries = (settings) => Object.entries(settings).flatMap(([name, value]) => (value ? [[name, value]] : []));

/** @param {string[][]} pairs */
const properties = (pairs) => pairs.map(([name, value]) => `${name}=${value.replaceAll("\\", "\\\\")}`).join("\n");

/**
 * Quotes text for a shell, if it needs that.
 * @param {string} text
 */
const word = (text) => (/^[\w.,:/=@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
