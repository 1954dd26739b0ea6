import pytest

import tagger
from tagger.text import split_text

ENGLISH = "The mayor of Porto said on Monday that the new bridge will open in March. "
SPANISH = "La señora Ruiz firmó el contrato en Sevilla. Los papeles fueron enviados a la oficina de Juan Pérez. "
GERMAN = "Die Kanzlerin besuchte am Montag die Firma Siemens und sprach über Arbeit."
CROATIAN = "Gospođa Horvat je jučer potpisala ugovor koji će se primjenjivati od ožujka. "


def verdict(model, text):
    return model.foreign_language(split_text(text, model.tokenisation_).sentences)


@pytest.mark.parametrize(
    ("text", "language", "way_out"),
    [
        (SPANISH, "Spanish", "spacy:es_core_news_md"),
        (SPANISH.upper(), "Spanish", "spacy:es_core_news_md"),
        (ENGLISH * 3 + SPANISH + "Pero ella nunca los recibió, porque estaba con su hermano.", "Spanish", "spacy:es_"),
        ("El cliente Ruiz firmó el contrato en Sevilla con su hermano.\n" * 900, "Spanish", "spacy:es_"),
        (GERMAN, "German", "spacy:de_core_news_md"),
        ("Madame Leroy a signé le contrat hier, mais elle ne sera pas là avant lundi.", "French", "spacy:fr_"),
        ("Mevrouw Smit heeft het contract gisteren getekend, maar zij is er nog niet.", "Dutch", "spacy:nl_"),
        (CROATIAN, "Croatian", "spacy:hr_"),
        ("Ayşe dün sözleşmeyi imzaladı ama bugün burada değil, çünkü çok hasta.", "Turkish", "hf:"),
        ("王小明在北京的清华大学工作。", "Chinese", "spacy:zh_core_web_md"),
        ("ნინო თბილისში ცხოვრობს", "a script", "hf:"),
    ],
    ids=lambda value: value[:12],
)
def test_a_foreign_text_is_named_with_a_model_that_reads_it(english, text, language, way_out, caplog):
    assert language in (reason := verdict(english, text)) and way_out in reason
    english.tag(text)
    assert reason in caplog.text


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "name,city\nChidi Okonkwo,Enugu\nYuki Tanabe,Sendai\nIlse Brandt,Kiel\nKofi Mensah,Kumasi\nNgozi Eze,Owerri",
        "Juan de la Cruz\nMaría del Carmen de los Ríos\nAnna van der Berg\nJoão dos Santos da Silva\nOtto von Arx",
        "Mar  3 10:01:02 gw sshd[811]: pam_unix(sshd:auth): auth failure; uid=0 euid=0 tty=ssh ruser= rhost=gw\n" * 9,
        "def fit(xs, ys, lr=0.1):\n    del xs[0]\n    dx, dy = np.diff(xs), np.diff(ys)\n    return os.path.sep",
        "linked /usr/share/man/da/man1/vi.1.gz to /opt/og/til/en/af/ikke.de.gz --som=det",
        "lol ya gonna b late, tell mira n ivo im otw k thx",
        ENGLISH * 30 + SPANISH,
        "She read Cien años de soledad and El amor en los tiempos del cólera while she was in Lima with 王小明.",
    ],
)
def test_english_tables_logs_code_and_chat_are_not_foreign(english, text, case):
    assert verdict(english, case(text)) is None


def test_the_whole_of_a_long_text_is_sampled(english):
    later = f"{SPANISH} Pero ella nunca los recibió, porque estaba con su hermano desde hace muchos días. Nadie sabe "
    later += "cuándo volverá, aunque todos dicen que será antes del lunes, si no hay otro problema entre ellos. "
    assert "Spanish" in verdict(english, ENGLISH * 500 + later * 100)


def test_a_model_is_judged_by_its_own_corpus():
    words = (CROATIAN * 2).split()
    model = tagger.HMM().fit([words], [["B-PER" if word == "Horvat" else "O" for word in words]])
    assert verdict(model, "Ona nije bila ovdje kada smo došli, ali mi ćemo je čekati.") is None
    assert "English" in verdict(model, ENGLISH)


def test_a_model_of_parts_of_speech_is_not_sent_to_a_model_of_entities():
    assert verdict(tagger.load("en-pos"), GERMAN).endswith("foreign to the model; train a model on such text")
