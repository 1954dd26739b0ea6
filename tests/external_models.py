"""Tiny models of other libraries, made here."""

CONLL = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def _save(network, tokenizer, folder):
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _libraries():
    import torch
    import transformers

    torch.manual_seed(0)
    return torch, transformers


def _sizes(labels, positions, **more):
    shape = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 16, "num_hidden_layers": 1}
    return shape | {"id2label": dict(enumerate(labels)), "max_position_embeddings": positions} | more


def _word_pieces(words, folder):
    """Return a tokenizer that cuts any other word into letters."""
    letters = [chr(code) for code in range(33, 127)]
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    folder.mkdir(exist_ok=True)
    pieces = dict.fromkeys([*special, *words, *letters, *(f"##{letter}" for letter in letters)])
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n", "utf-8")
    return _libraries()[1].BertTokenizerFast.from_pretrained(folder, do_lower_case=False)


def random_bert(folder, labels=CONLL, positions=64):
    _, transformers = _libraries()
    tokenizer = _word_pieces(["Ann", "met", "Oslo"], folder)
    config = transformers.BertConfig(**_sizes(labels, positions, vocab_size=len(tokenizer), initializer_range=0.3))
    return _save(transformers.BertForTokenClassification(config), tokenizer, folder)


def tiny_encoder(folder, words, positions=64):
    """Save a BERT that has learned nothing and has no head for tagging."""
    _, transformers = _libraries()
    tokenizer = _word_pieces(words, folder)
    sizes = _sizes(["LABEL_0", "LABEL_1"], positions, vocab_size=len(tokenizer), intermediate_size=64)
    return _save(transformers.BertForMaskedLM(transformers.BertConfig(**sizes)), tokenizer, folder)


def random_roberta(folder, positions=66):
    """Save a RoBERTa as people do when they forget `add_prefix_space`."""
    from tokenizers import ByteLevelBPETokenizer

    _, transformers = _libraries()
    trainer = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trainer.train_from_iterator(["Ann met Ann in Oslo"] * 3, special_tokens=special, show_progress=False)
    folder.mkdir()
    trainer.save_model(str(folder))
    tokenizer = transformers.RobertaTokenizerFast.from_pretrained(folder)
    config = transformers.RobertaConfig(**_sizes(CONLL, positions, vocab_size=len(tokenizer), initializer_range=0.3))
    return _save(transformers.RobertaForTokenClassification(config), tokenizer, folder)


def lookup_bert(folder, labels, label_of, positions=64):
    """Save a BERT without layers, which gives each word in `label_of` that label, and any other the first."""
    torch, transformers = _libraries()
    tokenizer = _word_pieces(label_of, folder)
    config = transformers.BertConfig(**_sizes(labels, positions, vocab_size=len(tokenizer), num_hidden_layers=0))
    network = transformers.BertForTokenClassification(config)
    chosen = [
        labels.index(label_of.get(word, labels[0])) for word in tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    ]
    with torch.no_grad():
        network.bert.embeddings.word_embeddings.weight[:] = 10 * torch.eye(32)[chosen]
        network.classifier.weight[:] = 2 * torch.eye(32)[: len(labels)]
    return _save(network, tokenizer, folder)


def ruler_pipeline(folder, names):
    """Save a spaCy pipeline that gives each name its type."""
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": kind, "pattern": name} for name, kind in names.items()])
    nlp.to_disk(folder)
    return folder
