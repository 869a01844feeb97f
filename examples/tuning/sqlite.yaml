# For `sluice tune --config`, in a folder with SQLite's sqlite3.c, sqlite3.h and test/speedtest1.c. Of what the speed
# test prints, only the hash of the queries' results is the same in each run, so that is what is compared.
compiler: gcc
build: gcc {flags} -w -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION speedtest1.c sqlite3.c -o speedtest1
binary: speedtest1
run: [sh, -c, "./speedtest1 --memdb --size 15 --verify | grep Hash"]
workers: [../second]
search: {objectives: [time, size], budget: 15m, seed: 1}
