package io.github.kafsim;

import static io.github.kafsim.Support.refused;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BinaryTest {
  @TempDir
  private Path cache;

  @ParameterizedTest
  @CsvSource({
    "Linux,amd64,linux-amd64", "Linux,aarch64,linux-arm64", "Mac OS X,x86_64,darwin-amd64", "Mac OS X,aarch64,darwin-arm64",
    "Windows Server 2022,amd64,windows-amd64", "Windows 11,aarch64,windows-arm64"})
  void namesEachPlatform(String os, String arch, String want) {
    assertEquals(want, Binary.platform(os, arch));
  }

  /** The threads share no lock, like separate JVMs. */
  @Test
  void extractionsAtOnceEachSeeAWholeFile() throws Exception {
    var together = new CyclicBarrier(8);
    Callable<String> extract = () -> {
      together.await();
      return Files.readString(Binary.extract("windows-test", cache));
    };
    var pool = Executors.newFixedThreadPool(8);
    for (var read : pool.invokeAll(Collections.nCopies(8, extract))) {
      assertEquals("the binary", read.get().strip());
    }
    pool.shutdown();
    Path binary = cache.resolve("kafsim/bin/0123/kafsim.exe");
    try (var files = Files.list(binary.getParent())) {
      assertEquals(List.of(binary), files.toList());
    }
    assertTrue(Files.isExecutable(binary));
  }

  @Test
  void saysWhatToSetWhenItCannot() throws Exception {
    refused(0, "no binary for aix-ppc64; set KAFSIM_BIN", () -> Binary.extract("aix-ppc64", cache));
    Path file = Files.createFile(cache.resolve("file"));
    refused(0, "set XDG_CACHE_HOME", () -> Binary.extract("windows-test", file));
  }
}
