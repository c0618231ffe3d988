"""A team's server, Chroma or Postgres: reaching it (`client`), publishing (`sharing`), and searching (`lookup`)."""
