package explore

// An application is one mistake, and the test that runs it.
type application struct {
	name    string
	suite   suite
	test    string // the file, Go test or class
	source  string // the report of the mistake, on GitHub
	heldOut bool   // kept from the explorer's author until the search was finished
}

var applications = []application{
	{"invoices", pytest, "test_invoices.py", "confluentinc/confluent-kafka-python/issues/300", false},
	{"ledger", pytest, "test_ledger.py", "fyndiq/confluent_kafka_helpers/pull/42", false},
	{"wallet", nodeTest, "wallet.test.ts", "KanishJebaMathewM/Truxify/issues/5780", false},
	{"shipments", nodeTest, "shipments.test.ts", "dpkp/kafka-python/issues/1236", false},
	{"mailer", goTest, "TestMailer", "google/go-cloud/pull/2445", false},
	{"tenants", goTest, "TestTenants", "twmb/franz-go/pull/1430", false},
	{"settlement", junit, "SettlementTest", "apache/kafka/pull/933", false},
	{"export", junit, "ExportTest", "confluentinc/kafka/pull/1163", false},

	{"signups", pytest, "test_signups.py", "dpkp/kafka-python/issues/1667", true},
	{"alerts", pytest, "test_alerts.py", "ag2ai/faststream/pull/3187", true},
	{"prices", pytest, "test_prices.py", "apache/flink/pull/17406", true},
	{"router", nodeTest, "router.test.ts", "icanbwell/fhir-server/pull/2458", true},
	{"meter", goTest, "TestMeter", "fluent/fluent-plugin-kafka/pull/70", true},
	{"stock", goTest, "TestStock", "evolution-gaming/kafka-flow/pull/857", true},
	{"transfers", junit, "TransfersTest", "risingwavelabs/risingwave/issues/9024", true},
	{"outbox", springTest, "OutboxTest", "Park-GiJun/log-detective/issues/48", true},
}
