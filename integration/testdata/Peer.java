import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.*;
import java.util.function.IntFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.mapred.TextOutputFormat;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Hadoop's side of the integration tests.
 *
 * <pre>
 * text FILE...           print SequenceFiles through TextOutputFormat
 * pack TEXT OUT CODEC    store lines as Text keys and values, block-compressed
 * shape TEXT BYTES OUT SHAPE MODE CODEC
 *                        store the first BYTES of TEXT as records of some shape, or as a stream
 * samples DIR SEED       write DIR/stored/* and the text of each as DIR/text/*
 * </pre>
 */
public class Peer extends TextOutputFormat<Writable, Writable> {
  static final Configuration conf = new Configuration();
  static Random random;

  public static void main(String[] args) throws Exception {
    conf.set("fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem");
    switch (args[0]) {
      case "text" -> text(new FileOutputStream(FileDescriptor.out), Arrays.copyOfRange(args, 1, args.length));
      case "pack" -> pack(args[1], args[2], args[3]);
      case "shape" -> shape(args[1], Integer.parseInt(args[2]), args[3], args[4], args[5], args[6]);
      case "samples" -> samples(args[1], Long.parseLong(args[2]));
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  /** Hadoop's own zstd and LZO codecs need native libraries, so aircompressor's stand in. */
  static CompressionCodec codec(String name) throws Exception {
    String className = switch (name) {
      case "zlib" -> "org.apache.hadoop.io.compress.DefaultCodec";
      case "gzip" -> "org.apache.hadoop.io.compress.GzipCodec";
      case "bzip2" -> "org.apache.hadoop.io.compress.BZip2Codec";
      case "snappy" -> "org.apache.hadoop.io.compress.SnappyCodec";
      case "lz4" -> "org.apache.hadoop.io.compress.Lz4Codec";
      case "zstd" -> "io.airlift.compress.zstd.ZstdCodec";
      case "lzo" -> "io.airlift.compress.lzo.LzoCodec";
      case "lzop" -> "io.airlift.compress.lzo.LzopCodec";
      default -> throw new IllegalArgumentException(name);
    };
    return (CompressionCodec) ReflectionUtils.newInstance(Class.forName(className), conf);
  }

  static void text(OutputStream sink, String... files) throws Exception {
    var lines = new LineRecordWriter<Writable, Writable>(new DataOutputStream(new BufferedOutputStream(sink, 1 << 16)));
    for (String file : files) {
      try (var reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(file)))) {
        var key = (Writable) ReflectionUtils.newInstance(reader.getKeyClass(), conf);
        var value = (Writable) ReflectionUtils.newInstance(reader.getValueClass(), conf);
        while (reader.next(key, value)) {
          boolean hiveKey = key instanceof BytesWritable bytes && bytes.getLength() == 0;
          lines.write(hiveKey ? null : key, value);
          // A map that is used again keeps its capacity, and so its order would depend on earlier records.
          if (value instanceof MapWritable) value = new MapWritable();
        }
      }
    }
    lines.close(null);
  }

  static SequenceFile.Writer create(String file, Writable key, Writable value, CompressionType type, String codec) throws Exception {
    return SequenceFile.createWriter(conf, SequenceFile.Writer.file(new Path(file)), SequenceFile.Writer.compression(type, codec(codec)),
        SequenceFile.Writer.keyClass(key.getClass()), SequenceFile.Writer.valueClass(value.getClass()));
  }

  static void pack(String textFile, String file, String codec) throws Exception {
    Text key = new Text(), value = new Text();
    try (var lines = Files.newBufferedReader(java.nio.file.Path.of(textFile));
        var writer = create(file, key, value, CompressionType.BLOCK, codec)) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        int tab = line.indexOf('\t');
        key.set(line.substring(0, tab));
        value.set(line.substring(tab + 1));
        writer.append(key, value);
      }
    }
  }

  static void shape(String textFile, int bytes, String file, String shape, String mode, String codec) throws Exception {
    String text;
    try (var in = new FileInputStream(textFile)) {
      text = new String(in.readNBytes(bytes), StandardCharsets.UTF_8);
    }
    if (mode.equals("stream")) {
      try (var out = codec(codec).createOutputStream(new BufferedOutputStream(new FileOutputStream(file)))) {
        for (int at = 0; at < bytes; at += 1 << 16) out.write(text.substring(at, Math.min(at + (1 << 16), bytes)).getBytes(StandardCharsets.UTF_8));
      }
      return;
    }
    String[] lines = text.substring(0, text.lastIndexOf('\n')).split("\n");
    int step = shape.equals("huge") ? 60_000 : 1, repeats = shape.equals("tiny") ? 10 : shape.equals("longs") || shape.equals("doubles") ? 3 : 1;
    random = new Random(1);
    SequenceFile.Writer writer = null;
    for (int i = 0; i < lines.length * repeats; i += step) {
      String line = lines[i % lines.length];
      Writable key = shape.equals("tiny") ? new IntWritable(i % 100) : new LongWritable(1772409600000L + i), value = switch (shape) {
        case "lines" -> new Text(line);
        case "tiny" -> new Text(line.substring(line.length() - 2));
        case "huge" -> new Text(String.join(" ", Arrays.copyOfRange(lines, i, Math.min(i + step, lines.length))));
        case "bytes" -> new BytesWritable(line.getBytes(StandardCharsets.UTF_8));
        case "longs" -> new VLongWritable(number());
        case "doubles" -> new DoubleWritable(random.nextDouble() * 1000);
        default -> {
          var map = new MapWritable();
          for (String field : line.split("\t")) map.put(new IntWritable(map.size()), new Text(field));
          yield map;
        }
      };
      if (writer == null) writer = create(file, key, value, CompressionType.valueOf(mode.toUpperCase()), codec);
      writer.append(key, value);
    }
    writer.close();
  }

  static String prose(int length) {
    var text = new StringBuilder();
    while (text.length() < length) text.append(List.of("view ", "klick\t", "Århus ", "東京", "🙂").get(random.nextInt(5))).append(random.nextInt(99));
    return text.toString();
  }

  static long number() {
    return random.nextLong() >> random.nextInt(64);
  }

  static Writable scalar(int kind) {
    return switch (kind) {
      case 0 -> new Text(prose(random.nextInt(300)));
      case 1 -> new BytesWritable(prose(random.nextInt(5)).getBytes(StandardCharsets.UTF_8));
      case 2 -> new BooleanWritable(random.nextBoolean());
      case 3 -> new ByteWritable((byte) number());
      case 4 -> new ShortWritable((short) number());
      case 5 -> new IntWritable((int) number());
      case 6 -> new LongWritable(number());
      case 7 -> new VIntWritable((int) number());
      case 8 -> new VLongWritable(number());
      case 9 -> new FloatWritable((short) number() / 8f);
      case 10 -> new DoubleWritable((int) number() / 1e6);
      case 11 -> MD5Hash.digest(prose(9));
      case 12 -> new UTF8(prose(random.nextInt(20)));
      default -> NullWritable.get();
    };
  }

  static final int SCALARS = 14;

  static Writable map() {
    var map = new MapWritable();
    int keyKind = random.nextInt(SCALARS);
    for (int n = random.nextInt(30); n > 0; n--) map.put(scalar(keyKind), scalar(random.nextInt(SCALARS)));
    return map;
  }

  static void samples(String dir, long seed) throws Exception {
    random = new Random(seed);
    new File(dir, "stored").mkdirs();
    new File(dir, "text").mkdirs();
    IntFunction<Writable> words = i -> scalar(0);
    for (String codec : List.of("zlib", "gzip", "bzip2", "snappy", "lz4", "zstd", "lzo", "lzop")) {
      var stream = codec(codec);
      byte[] content = prose(700_000).getBytes(StandardCharsets.UTF_8);
      Files.write(java.nio.file.Path.of(dir, "text", codec), content);
      try (var out = stream.createOutputStream(new FileOutputStream(dir + "/stored/" + codec + stream.getDefaultExtension()))) {
        out.write(content, 0, 1000);
        out.write(content, 1000, content.length - 1000);
      }
      if (codec.equals("lzop")) continue;
      IntFunction<Writable> someHuge = i -> i == 100 ? new Text(prose(600_000)) : scalar(0);
      sample(dir, "block-" + codec, CompressionType.BLOCK, codec, 4000, words, someHuge);
      sample(dir, "record-" + codec, CompressionType.RECORD, codec, 150, words, someHuge);
    }
    sample(dir, "repetitive-bzip2", CompressionType.BLOCK, "bzip2", 30_000, i -> new Text("a"), i -> new Text("the same row"));
    sample(dir, "no-records", CompressionType.BLOCK, "snappy", 0, words, words);
    sample(dir, "hive", CompressionType.BLOCK, "snappy", 500, i -> new BytesWritable(), words);
    sample(dir, "maps", CompressionType.NONE, "zlib", 300, words, i -> map());
    for (int kind = 0; kind < SCALARS; kind++) {
      int key = kind, value = (kind + 1) % SCALARS;
      for (var type : CompressionType.values()) sample(dir, "kind-" + kind + "-" + type, type, "lz4", 500, i -> scalar(key), i -> scalar(value));
    }
  }

  static void sample(String dir, String name, CompressionType type, String codec, int count, IntFunction<Writable> key, IntFunction<Writable> value)
      throws Exception {
    String file = dir + "/stored/" + name + ".seq";
    try (var writer = create(file, key.apply(0), value.apply(0), type, codec)) {
      for (int i = 0; i < count; i++) writer.append(key.apply(i), value.apply(i));
    }
    text(new FileOutputStream(dir + "/text/" + name), file);
  }
}
