// A short run through SQLite's parser, planner and virtual machine.
#include <stddef.h>

// Declared here, since sqlite3.h is generated.
typedef struct sqlite3 sqlite3;
int sqlite3_open(const char *name, sqlite3 **db);
int sqlite3_exec(sqlite3 *db, const char *sql,
                 int (*row)(void *, int, char **, char **), void *context,
                 char **error);
int sqlite3_close(sqlite3 *db);

int main(void) {
  sqlite3 *db;
  return sqlite3_open(":memory:", &db) ||
         sqlite3_exec(db,
                      "create table t(a, b);"
                      "insert into t values (1, 'x'), (2.5, 'yz');"
                      "select sum(a), upper(b) from t group by b order by 1;",
                      NULL, NULL, NULL) ||
         sqlite3_close(db);
}
