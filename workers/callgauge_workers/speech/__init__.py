"""What pretrained models hear in a recording: turns, words, phones and embeddings."""
