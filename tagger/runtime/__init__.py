"""Every part needs these from the machine: compilation, threads, files, errors and notices."""
