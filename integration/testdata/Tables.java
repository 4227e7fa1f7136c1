import org.apache.spark.sql.SparkSession;

/** Has Spark write the same rows into a folder as two partitioned tables: one of Parquet, and one of Hive's text. */
public class Tables {
    public static void main(String[] args) {
        SparkSession spark = SparkSession.builder().master("local[1]").enableHiveSupport()
            .config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
            .config("spark.sql.session.timeZone", "Europe/Berlin").config("spark.sql.warehouse.dir", args[0])
            .config("spark.hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:tables;create=true")
            .config("spark.hadoop.hive.exec.dynamic.partition.mode", "nonstrict")
            .config("spark.hadoop.hive.exec.scratchdir", args[0] + "/.scratch").getOrCreate();
        for (String table : new String[] {"parquet stored as parquet", "text stored as sequencefile"}) {
            String[] words = table.split(" ", 2);
            spark.sql("create table `" + words[0] + "` (ts timestamp, price decimal(30, 2), note string, n smallint, f float)"
                + " partitioned by (dt date) " + words[1]);
            spark.sql("insert into `" + words[0] + "` values"
                + " (timestamp '2026-03-02 23:30:00.123456', -12345678901234567890.5, '\u00e9', -3, 0.1, date '2026-03-02'),"
                + " (timestamp '2026-07-01 00:00:00', null, null, null, null, date '2026-07-01')");
        }
        spark.stop();
    }
}
