<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.kafsim</groupId>
    <artifactId>kafsim-parent</artifactId>
    <version>1.0.0</version>
  </parent>
  <artifactId>kafsim-junit</artifactId>
  <description>The kafsim binary, a client for its controls and a JUnit extension</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka-clients</artifactId>
      <version>4.3.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
