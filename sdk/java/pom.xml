<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.github.kafsim</groupId>
  <artifactId>kafsim-parent</artifactId>
  <version>1.0.0</version>
  <packaging>pom</packaging>
  <description>A Kafka cluster in memory for each test</description>

  <modules>
    <module>kafsim-junit</module>
    <module>kafsim-spring</module>
  </modules>

  <!-- The jars are built against Spring Boot 3.5's libraries, and run on later ones too. -->
  <properties>
    <junit.version>5.12.2</junit.version>
    <junit-platform.version>1.12.2</junit-platform.version>
    <kafka.version>3.9.2</kafka.version>
    <spring.version>6.2.19</spring.version>
    <spring-kafka.version>3.3.16</spring-kafka.version>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <version>${junit.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <version>${junit-platform.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <compilerArgs>
            <arg>-Xlint:all,-path,-classfile</arg>
            <arg>-Xdoclint:all,-missing</arg>
            <arg>-Werror</arg>
            <arg>-parameters</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.6.1</version>
        <configuration>
          <argLine>-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <redirectTestOutputToFile>true</redirectTestOutputToFile>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-checkstyle-plugin</artifactId>
        <version>3.6.0</version>
        <configuration>
          <configLocation>checkstyle.xml</configLocation>
          <includeTestSourceDirectory>true</includeTestSourceDirectory>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Spring Boot 4.2's libraries. -->
    <profile>
      <id>current</id>
      <properties>
        <junit.version>6.1.3</junit.version>
        <junit-platform.version>6.1.3</junit-platform.version>
        <kafka.version>4.4.0</kafka.version>
        <spring.version>7.1.1</spring.version>
        <spring-kafka.version>4.2.1</spring-kafka.version>
      </properties>
    </profile>
    <profile>
      <id>benchmark</id>
      <modules>
        <module>benchmark</module>
      </modules>
    </profile>
  </profiles>
</project>
