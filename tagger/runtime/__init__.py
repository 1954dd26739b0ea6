"""What every part needs from the machine: compilation, threads, files, errors and notices."""
