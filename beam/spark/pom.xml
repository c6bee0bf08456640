<!-- The class path of Beam's job server for Spark, for ../check-runner. Nothing is compiled.
     check-runner sets beam.version to that of the Go SDK. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dphist</groupId>
  <artifactId>spark-class-path</artifactId>
  <version>0</version>

  <dependencyManagement>
    <dependencies>
      <!-- Spark's Scala module for Jackson refuses the newer Jackson that Beam names. -->
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>2.15.2</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <!-- First, so that the versions of Spark's own modules win over those that Beam names. -->
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.12</artifactId>
      <version>3.5.10</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-streaming_2.12</artifactId>
      <version>3.5.10</version>
    </dependency>
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-runners-spark-3</artifactId>
      <version>${beam.version}</version>
    </dependency>
  </dependencies>
</project>
