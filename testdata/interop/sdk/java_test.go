package sdk

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

const javaPage = "docs/java.md"

const bootProject = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-parent</artifactId><version>4.2.1</version><relativePath/>
  </parent>
  <groupId>shop</groupId><artifactId>shop</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-kafka</artifactId></dependency>
    <dependency><groupId>org.springframework.boot</groupId><artifactId>spring-boot-starter-test</artifactId><scope>test</scope></dependency>
    %s
  </dependencies>
</project>`

// bootPropertiesTest shares BillingTest's context.
const bootPropertiesTest = `package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.kafsim.Kafsim;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.utils.KafkaTestUtils;

@org.springframework.boot.test.context.SpringBootTest(properties = "spring.kafka.consumer.auto-offset-reset=earliest")
@io.github.kafsim.spring.EmbeddedKafsim(topics = "orders")
class PropertiesTest {
  @Test
  void beatTheApplications(@Autowired KafkaProperties boot, @Autowired Kafsim kafsim, @Autowired EmbeddedKafkaBroker broker) {
    for (var client : List.of(boot.buildProducerProperties(), boot.buildConsumerProperties())) {
      assertEquals(kafsim.url(), client.get("schema.registry.url"));
      assertEquals(List.of(KafkaTestUtils.producerProps(broker).get("bootstrap.servers")), client.get("bootstrap.servers"));
    }
  }
}
`

const bootApplicationProperties = `spring.kafka.bootstrap-servers=
spring.kafka.producer.properties[schema.registry.url]=the-real-registry
`

// mavenProject is a Spring Boot project with the page's dependency and examples.
func mavenProject(t *testing.T) *project {
	page, err := os.ReadFile(filepath.Join(root, javaPage))
	must(t, err)
	p := newProject(t)
	p.writeExamples(t, javaPage)
	p.write(t, "pom.xml", fmt.Sprintf(bootProject, regexp.MustCompile(`(?s)<dependency>.*</dependency>`).Find(page)))

	// The project's repository has the machine's downloads through links, and a folder io of its own for the packages.
	p.run(t, `mkdir -p m2/io ~/.m2/repository/{com,io/micrometer,net,org}
		find ~/.m2/repository -mindepth 1 -maxdepth 1 ! -name io -exec ln -s {} m2 \;
		find ~/.m2/repository/io -mindepth 1 -maxdepth 1 ! -name github -exec ln -s {} m2/io \;
		cp -R '`+packages(t, "java")+`/io' m2/`)
	p.env = append(p.env, "XDG_CACHE_HOME="+filepath.Join(p.dir, "cache"), "MAVEN_OPTS=-Dmaven.repo.local="+filepath.Join(p.dir, "m2"),
		"JAVA_TOOL_OPTIONS=-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
	return p
}

func TestJavaExamples(t *testing.T) {
	t.Parallel()
	p := mavenProject(t)
	p.write(t, "src/main/resources/application.properties", bootApplicationProperties)
	p.write(t, "src/test/java/shop/PropertiesTest.java", bootPropertiesTest)
	p.write(t, "src/test/resources/logback-test.xml", `<configuration><root level="off"/></configuration>`)

	out := p.fail(t, "mvn --batch-mode test")
	for _, class := range []string{"ProducerTest", "BillingTest", "PropertiesTest"} {
		if !regexp.MustCompile(`Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, .* in shop\.` + class).MatchString(out) {
			t.Fatalf("%s did not pass:\n%s", class, out)
		}
	}
	contains(t, out, "shop.ChargeTest.chargesOnce fails when the answer to the first Produce of client billing", "enable.idempotence=true")
	contains(t, p.run(t, "cache/kafsim/bin/*/kafsim version"), "kafsim")
	replay := regexp.MustCompile(`@KafsimReplay\(".*?"\)`).FindString(out)
	if replay == "" {
		t.Fatalf("there is no plan to replay:\n%s", out)
	}

	// The plan is replayed on the careless producer and on the mended one.
	files := examples(t, javaPage)
	charge := files["src/test/java/shop/ChargeTest.java"]
	annotated := func(name, annotation string) string {
		return strings.NewReplacer("ChargeTest", name, "@KafsimExplore(runs = 3)", annotation).Replace(charge)
	}
	p.write(t, "src/test/java/shop/ChargeTest.java", annotated("ChargeTest", replay))
	p.write(t, "src/test/java/shop/MendedTest.java", strings.Replace(annotated("MendedTest", replay), "false", "true", 1))

	// A plan of the command reaches a test's own cluster by its name, and Spring Boot finds the command's cluster with no annotation.
	p.write(t, "src/test/java/shop/ReachedTest.java", annotated("ReachedTest", "@org.junit.jupiter.api.Test"))
	p.write(t, "plan.yaml", "version: 1\nsteps:\n  - {do: lost-response, api: Produce, nth: 1, cluster: shop.ReachedTest.chargesOnce}\n")
	p.write(t, "src/test/java/shop/BillingTest.java", strings.NewReplacer(
		`@EmbeddedKafsim(topics = "orders")`, "@org.springframework.test.annotation.DirtiesContext",
		"(Kafsim kafsim) throws Exception {", `() throws Exception { var kafsim = Kafsim.connect(System.getenv("KAFSIM_URL"));`,
	).Replace(files["src/test/java/shop/BillingTest.java"]))
	bin, err := binaries()
	must(t, err)
	out = p.fail(t, filepath.Join(bin, "kafsim-"+runtime.GOOS+"-"+runtime.GOARCH)+
		" run --plan plan.yaml --topic orders:2 -- mvn --batch-mode test -Dtest=ChargeTest,MendedTest,ReachedTest,BillingTest")
	contains(t, out, "Tests run: 4, Failures: 2, Errors: 0, Skipped: 0", "[ERROR]   ChargeTest.chargesOnce", "[ERROR]   ReachedTest.chargesOnce",
		"but was: <[charge 1, charge 1]>", "error duplicate-write")
}
