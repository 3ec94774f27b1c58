/* A shop's database in memory: it is filled, indexed, queried and changed. */
#include "driver.h"
#include "sqlite3.h"

enum { CUSTOMERS = 4000, PRODUCTS = 1000, ORDERS = 54000, LOOKUPS = 12000 };

static const char *const REPORTS[] = {
    "CREATE INDEX by_customer ON orders(customer, day)",
    "CREATE INDEX by_name ON customers(name)",
    "SELECT city, count(*), sum(quantity * price) AS sales FROM orders JOIN customers ON customers.id = customer "
    "JOIN products ON products.id = product GROUP BY city ORDER BY sales DESC, city",
    "SELECT id, note FROM orders WHERE note LIKE '%tana%' ORDER BY note, id",
    "SELECT day, sum(sum(quantity)) OVER (ORDER BY day ROWS 6 PRECEDING) FROM orders GROUP BY day",
    "SELECT name FROM customers WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = customers.id AND day > 300) "
    "ORDER BY name",
    "UPDATE orders SET quantity = quantity + 1, note = upper(note) WHERE product % 3 = 0",
    "DELETE FROM orders WHERE day < 60",
    "SELECT product, count(DISTINCT customer), max(length(note)) FROM orders GROUP BY product",
    "PRAGMA integrity_check",
};

static sqlite3 *database;
static uint64_t hash, rows;

static sqlite3_stmt *prepare(const char *sql)
{
    sqlite3_stmt *statement;

    CHECK(sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK);
    return statement;
}

static void step_through(sqlite3_stmt *statement)
{
    for (; sqlite3_step(statement) == SQLITE_ROW; rows++) {
        for (int column = 0; column < sqlite3_column_count(statement); column++) {
            const unsigned char *text = sqlite3_column_text(statement, column);

            hash = hash_of(hash, text, (size_t) sqlite3_column_bytes(statement, column));
        }
    }
    CHECK(sqlite3_reset(statement) == SQLITE_OK);
}

static void run(const char *sql)
{
    sqlite3_stmt *statement = prepare(sql);

    step_through(statement);
    sqlite3_finalize(statement);
}

/* The statement's first parameter gets a few words, and each later one a number below its limit. */
static void insert(const char *sql, int count, const uint32_t *limits)
{
    sqlite3_stmt *statement = prepare(sql);

    while (count-- > 0) {
        char text[160], *end = text;

        for (uint32_t words = 1 + random_below(4); words > 0; words--) {
            end = write_word(end, random_skewed(20000));
            *end++ = ' ';
        }
        sqlite3_bind_text(statement, 1, text, (int) (end - text) - 1, SQLITE_TRANSIENT);
        for (int parameter = 2; parameter <= sqlite3_bind_parameter_count(statement); parameter++) {
            sqlite3_bind_int(statement, parameter, 1 + (int) random_below(limits[parameter - 2]));
        }
        step_through(statement);
    }
    sqlite3_finalize(statement);
}

int main(int argc, char **argv)
{
    seed_from(argc, argv);
    CHECK(sqlite3_open(":memory:", &database) == SQLITE_OK);
    run("CREATE TABLE customers(id INTEGER PRIMARY KEY, name TEXT, city INTEGER)");
    run("CREATE TABLE products(id INTEGER PRIMARY KEY, title TEXT, price INTEGER)");
    run("CREATE TABLE orders(id INTEGER PRIMARY KEY, note TEXT, customer INTEGER, product INTEGER, "
        "quantity INTEGER, day INTEGER)");
    run("BEGIN");
    insert("INSERT INTO customers VALUES (NULL, ?, ?)", CUSTOMERS, (uint32_t[]) { 200 });
    insert("INSERT INTO products VALUES (NULL, ?, ?)", PRODUCTS, (uint32_t[]) { 9900 });
    insert("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?, ?)", ORDERS, (uint32_t[]) { CUSTOMERS, PRODUCTS, 9, 365 });
    run("COMMIT");
    for (size_t report = 0; report < COUNT(REPORTS); report++) {
        run(REPORTS[report]);
    }
    /* These are parsed and planned anew each time, as many applications' queries are. */
    for (int lookup = 0; lookup < LOOKUPS; lookup++) {
        char sql[200];

        snprintf(sql, sizeof sql,
                 "SELECT title, quantity FROM orders JOIN products ON products.id = product WHERE customer = %u "
                 "ORDER BY day DESC LIMIT 3", 1 + random_below(CUSTOMERS));
        run(sql);
    }
    CHECK(sqlite3_close(database) == SQLITE_OK);
    printf("%" PRIu64 " rows, hash %016" PRIx64 "\n", rows, hash);
    return 0;
}
