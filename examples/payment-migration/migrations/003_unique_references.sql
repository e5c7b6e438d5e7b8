CREATE UNIQUE INDEX payments_by_reference ON payments (reference);
