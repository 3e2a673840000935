<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.kafsim</groupId>
    <artifactId>kafsim-parent</artifactId>
    <version>1.0.0</version>
  </parent>
  <artifactId>kafsim-spring</artifactId>
  <description>@EmbeddedKafsim, which takes the place of Spring's @EmbeddedKafka</description>

  <dependencies>
    <dependency>
      <groupId>io.github.kafsim</groupId>
      <artifactId>kafsim-junit</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- For EmbeddedKafkaBroker and KafkaTestUtils, without the Kafka broker that it would bring. -->
    <dependency>
      <groupId>org.springframework.kafka</groupId>
      <artifactId>spring-kafka-test</artifactId>
      <version>${spring-kafka.version}</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-context</artifactId>
      <version>${spring.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-test</artifactId>
      <version>${spring.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>${kafka.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
