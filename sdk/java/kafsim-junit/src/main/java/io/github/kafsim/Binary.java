package io.github.kafsim;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.Map;

/** Finds the kafsim binary: that of KAFSIM_BIN, or else the jar's, extracted into the user's cache. */
final class Binary {
  private static Path extracted;

  private Binary() {}

  static synchronized String path() {
    String given = System.getenv("KAFSIM_BIN");
    if (given != null && !given.isEmpty()) {
      return given;
    }
    if (extracted == null) {
      String cache = System.getenv("XDG_CACHE_HOME");
      extracted = extract(platform(System.getProperty("os.name"), System.getProperty("os.arch")),
          cache == null || cache.isEmpty() ? Path.of(System.getProperty("user.home"), ".cache") : Path.of(cache));
    }
    return extracted.toString();
  }

  /** Returns Go's names for a system and a processor. */
  static String platform(String os, String arch) {
    String system = os.toLowerCase(Locale.ROOT).split(" ")[0];
    return system.replace("mac", "darwin") + "-" + Map.of("x86_64", "amd64", "aarch64", "arm64").getOrDefault(arch, arch);
  }

  static Path extract(String platform, Path cache) {
    try (InputStream hash = Binary.class.getResourceAsStream("bin/" + platform + ".sha256")) {
      if (hash == null) {
        throw new KafsimException("kafsim-junit holds no binary for " + platform + "; set KAFSIM_BIN to the path of one");
      }
      Path folder = cache.resolve(Path.of("kafsim", "bin", new String(hash.readAllBytes(), UTF_8).strip())).toAbsolutePath();
      Path binary = folder.resolve(platform.startsWith("windows") ? "kafsim.exe" : "kafsim");
      if (!Files.exists(binary)) {
        write("bin/" + platform, binary);
      }
      return binary;
    } catch (IOException e) {
      throw new KafsimException("cannot extract kafsim into " + cache + " (" + e + "); set XDG_CACHE_HOME to another folder", e);
    }
  }

  /** The binary appears whole, by a rename, so other JVMs may do the same at once. */
  private static void write(String resource, Path binary) throws IOException {
    Path part = Files.createTempFile(Files.createDirectories(binary.getParent()), "kafsim", ".part");
    try {
      try (InputStream in = Binary.class.getResourceAsStream(resource); FileOutputStream out = new FileOutputStream(part.toFile())) {
        in.transferTo(out);
        out.getFD().sync();
      }
      part.toFile().setExecutable(true);
      Files.move(part, binary, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      if (!Files.exists(binary)) { // Windows does not replace the copy that another JVM already runs
        throw e;
      }
    } finally {
      Files.deleteIfExists(part);
    }
  }
}
